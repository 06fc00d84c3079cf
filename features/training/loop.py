"""How an encoder learns: which layers, how fast, and from what loss."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from features.device import Device
from features.synthesis.samples import Sample
from features.training.data import Stream
from features.training.distillation import distillation_loss
from features.training.loss import total_loss
from features.training.network import Network
from features.training.optimisation import Optimisation
from features.training.replay import replayed
from features.training.settings import Ingredient, TrainingSettings

BATCH_SIZES = {"cpu": 24, "cuda": 384}
# Peak learning rates for a batch of 24. The backbone's is that of its last layers, and falls towards its first.
HEAD_RATE, BACKBONE_RATE, LOWEST_SHARE_OF_RATE = 1e-3, 4e-5, 0.2
# A longer run than this many samples takes smaller steps: a backbone that moves far forgets real photos.
SHORT_RUN = 8000
# The first layers learn only in a run of so many samples. There they gain most on small and blurred pictures.
WHOLE_RUN, SHORT_RUN_SHARE = 150_000, 0.5
# A student has its teacher to hold it to real photos, so all of it learns, at these rates: the heads, the backbone.
STUDENT_RATES = 1e-4, 2e-5
# Shares of the budget. New heads learn alone first, so that their first mistakes do not damage the backbone.
HEADS_ALONE, WARM_UP = 0.025, 0.05


class Trainer(Optimisation):
    def __init__(
        self,
        network: Network,
        device: Device,
        settings: TrainingSettings,
        checkpoint: Path,
        teacher: Network | None = None,
    ) -> None:
        self.network, self.teacher, self.device = network, teacher, device
        self._batch_size = BATCH_SIZES[self.device.target.type]
        layers = list(self.network.to(self.device.target).backbone.requires_grad_(False).parameters())
        is_whole = self.teacher or settings.reaches(WHOLE_RUN, device.is_gpu)
        self._learning = layers if is_whole else layers[round(len(layers) * (1 - SHORT_RUN_SHARE)) :]
        head_rate, backbone_rate = STUDENT_RATES if self.teacher else (HEAD_RATE, BACKBONE_RATE)
        if self.teacher:
            self.teacher.to(self.device.target)
        shares = torch.linspace(LOWEST_SHARE_OF_RATE, 1, len(layers)).tolist()
        groups: list[dict[str, Any]] = [{"params": list(self.network.heads.parameters()), "peak": head_rate}]
        groups += [{"params": [p], "peak": backbone_rate * s} for p, s in zip(layers, shares, strict=True)]
        super().__init__(network, groups, device, settings, checkpoint)

    def train(self, stream: Stream, validate: Callable[[], None]) -> None:
        batches = self._load(stream, self._batch_size)
        self._run(replayed(batches, self.device.target) if self.device.is_gpu else batches, validate)

    def step(self, batch: Sample, categories: torch.Tensor) -> None:
        self._schedule()
        columns: list[Any] = list(batch)
        self._descend(
            len(categories), lambda part: self._loss(Sample._make(column[part] for column in columns), categories[part])
        )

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
        for layer in self._learning:
            layer.requires_grad_(thaw > 0)
