"""The optimisation, within its budget, with checkpoints."""

import io
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader

from features.device import Device, in_parts
from features.synthesis.samples import Sample
from features.training.data import Stream, start_worker
from features.training.distillation import distillation_loss
from features.training.loss import total_loss
from features.training.network import Network
from features.training.replay import Batch, replayed
from features.training.settings import Ingredient, TrainingSettings
from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import log, progress_bar

BATCH_SIZES = {"cpu": 24, "cuda": 384}
# Peak learning rates for a batch of 24. The backbone's is that of its last layers, and falls towards its first.
HEAD_RATE, BACKBONE_RATE, LOWEST_SHARE_OF_RATE = 1e-3, 4e-5, 0.5
# A longer run than this many samples takes smaller steps: a backbone that moves far forgets real photos.
SHORT_RUN = 8000
# The first layers stay as they are: they cost a third as much, and they know real photos better than renders teach.
TRAINED_SHARE = 0.5
# A student has its teacher to hold it to real photos, so all of it learns, at these rates: the heads, the backbone.
STUDENT_RATES = 1e-4, 2e-5
# Shares of the budget. New heads learn alone first, so that their first mistakes do not damage the backbone.
HEADS_ALONE, WARM_UP = 0.025, 0.05
CHECKPOINT_SECONDS, VALIDATION_SECONDS = 60, 300
STEPS = 1000  # of the progress bar


@dataclass
class Trainer:
    network: Network
    device: Device
    settings: TrainingSettings
    checkpoint: Path
    teacher: Network | None = None
    seconds: float = 0.0
    samples: int = 0
    _optimiser: torch.optim.Optimizer = field(init=False)

    def __post_init__(self) -> None:
        self._batch_size = BATCH_SIZES[self.device.target.type]
        layers = list(self.network.to(self.device.target).backbone.parameters())
        self._upper = layers if self.teacher else layers[round(len(layers) * (1 - TRAINED_SHARE)) :]
        head_rate, backbone_rate = STUDENT_RATES if self.teacher else (HEAD_RATE, BACKBONE_RATE)
        if self.teacher:
            self.teacher.to(self.device.target)
        shares = torch.linspace(LOWEST_SHARE_OF_RATE, 1, len(self._upper)).tolist()
        groups: list[dict[str, Any]] = [{"params": list(self.network.heads.parameters()), "peak": head_rate}]
        groups += [{"params": [p], "peak": backbone_rate * s} for p, s in zip(self._upper, shares, strict=True)]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
        self._scaler = torch.amp.GradScaler(self.device.target.type, enabled=self.device.precision == torch.float16)
        if self.checkpoint.exists():
            self._restore()
        elif any(self.checkpoint.parent.glob("*.checkpoint")):
            log.info("Starting afresh. The checkpoints of other runs stay in %s", self.checkpoint.parent)

    @property
    def progress(self) -> float:
        return min(self.settings.progress(self.seconds, self.samples), 1)

    def train(self, stream: Stream, validate: Callable[[], None]) -> None:
        if self.progress == 1:
            return
        on_gpu = self.device.is_gpu
        loader = DataLoader(
            stream,
            self._batch_size,
            sampler=range(self.samples, 2**62),
            num_workers=max(1, core_count() - 2 if on_gpu else core_count() // 5),
            pin_memory=on_gpu,
            worker_init_fn=start_worker,
        )
        saved = validated = self.seconds
        shown, origin = 0, time.monotonic() - self.seconds
        batches = replayed(_plain_errors(loader), self.device.target) if on_gpu else _plain_errors(loader)
        with progress_bar("Training", STEPS) as advance, closing(batches):
            for batch, categories in batches:
                self.step(batch, categories)
                self.seconds = time.monotonic() - origin
                advance(int(STEPS * self.progress) - shown)
                shown = int(STEPS * self.progress)
                if self.progress == 1:
                    break
                if self.seconds > saved + CHECKPOINT_SECONDS:
                    saved = self._save()
                if self.seconds > validated + VALIDATION_SECONDS:
                    validate()
                    validated = self.seconds
        self._save()

    def step(self, batch: Sample, categories: torch.Tensor) -> None:
        self._schedule()
        columns: list[Any] = list(batch)

        def learn(parts: list[slice]) -> None:
            self._optimiser.zero_grad()
            for part in parts:
                loss = self._loss(Sample._make(column[part] for column in columns), categories[part])
                self._scaler.scale(loss * (part.stop - part.start) / len(categories)).backward()

        in_parts(len(categories), learn)
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self.samples += len(categories)

    def _loss(self, batch: Sample, categories: torch.Tensor) -> torch.Tensor:
        crops, aspects = torch.as_tensor(batch.crop), torch.as_tensor(batch.aspect).float()
        with self.device.mixed_precision():
            outputs = self.network.answer(grid := self.network.grid(crops), aspects)
            taught = distillation_loss(self.teacher, crops, aspects, grid, outputs["angles"]) if self.teacher else 0
        rows = torch.arange(len(categories), device=categories.device)
        outputs = {name: values[rows, categories] for name, values in outputs.items()}
        soft = Ingredient.SOFT_LOSS not in self.settings.without
        return total_loss(outputs, batch, self.network.bin_widths, soft) + taught

    def _schedule(self) -> None:
        decay = (1 - self.progress) * (self._batch_size / BATCH_SIZES["cpu"]) ** 0.5
        thaw = min(max(self.progress - HEADS_ALONE, 0) / WARM_UP, 1)
        # A trained network needs only a nudge.
        gentleness = (0.4 if self.settings.start else 1) * min(SHORT_RUN * self.progress / (self.samples + 1), 1) ** 0.3
        heads, *layers = self._optimiser.param_groups
        heads["lr"] = heads["peak"] * decay * min((self.samples / self._batch_size + 1) / 10, 1)
        for group in layers:
            group["lr"] = group["peak"] * decay * thaw * (1 if self.teacher else gentleness)
        for layer in self._upper:
            layer.requires_grad_(thaw > 0)

    def _save(self) -> float:
        if not all(layer.isfinite().all() for layer in self.network.parameters()):
            raise SvpError(f"training on {self.device} has diverged")
        state = {"network": self.network.state_dict(), "optimiser": self._optimiser.state_dict()}
        # Writing for itself, torch would not say that a disk is full.
        torch.save(state | {"seconds": self.seconds, "samples": self.samples}, contents := io.BytesIO())
        with atomic_path(self.checkpoint) as partial:
            partial.write_bytes(contents.getbuffer())
        return self.seconds

    def _restore(self) -> None:
        try:
            state = torch.load(self.checkpoint, self.device.target, weights_only=True)
        except Exception as error:  # the archive and the unpickler each have their own kinds
            raise SvpError(f"{self.checkpoint}: damaged; delete it to train from the start") from error
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.seconds, self.samples = state["seconds"], state["samples"]
        log.info("Resuming after %s samples, %.0f%% of the budget", f"{self.samples:,}", 100 * self.progress)


def _plain_errors(loader: DataLoader) -> Generator[Batch, None, None]:
    try:
        yield from loader
    except SvpError as error:  # a loader wraps its worker's error in a traceback
        raise SvpError(str(error).rpartition("SvpError: ")[2].strip()) from error
