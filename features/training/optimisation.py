"""The optimisation of any network, within its budget, with checkpoints."""

import io
import multiprocessing
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from features.device import Device, in_parts
from features.training.settings import TrainingSettings
from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import log, progress_bar

CHECKPOINT_SECONDS, VALIDATION_SECONDS = 60, 300
STEPS = 1000  # of the progress bar
LARGEST_GRADIENT = 5
Batches = Generator[Any]


class Optimisation(ABC):
    """`state` is the module that a checkpoint holds, already on the device. `groups` are AdamW's."""

    def __init__(
        self,
        state: nn.Module,
        groups: list[dict[str, Any]],
        device: Device,
        settings: TrainingSettings,
        checkpoint: Path,
    ) -> None:
        self.device, self.settings, self.checkpoint, self._state = device, settings, checkpoint, state
        self.seconds, self.samples = 0.0, 0
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
        self._scaler = torch.amp.GradScaler(device.target.type, enabled=device.precision == torch.float16)
        if checkpoint.exists():
            self._restore()
        elif any(checkpoint.parent.glob(f"*{checkpoint.suffix}")):
            log.info("Starting afresh. The checkpoints of other runs stay in %s", checkpoint.parent)

    @property
    def progress(self) -> float:
        return min(self.settings.progress(self.seconds, self.samples), 1)

    @abstractmethod
    def step(self, *batch: Any) -> None:
        """Set the rates, and `_descend`."""

    def _run(self, batches: Batches, validate: Callable[[], None]) -> None:
        if self.progress == 1:
            return
        saved = validated = self.seconds
        shown, origin = 0, time.monotonic() - self.seconds
        with progress_bar("Training", STEPS) as advance, closing(batches):
            for batch in batches:
                self.step(*batch)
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

    def _load(self, stream: Dataset, batch_size: int) -> Batches:
        """The stream's samples, from where the run has got to, made by other processes."""
        loader = DataLoader(
            stream,
            batch_size,
            sampler=range(self.samples, 2**62),
            num_workers=max(1, core_count() - 2 if self.device.is_gpu else core_count() // 5),
            pin_memory=self.device.is_gpu,
            worker_init_fn=_start_worker,
        )
        try:
            yield from loader
        except SvpError as error:  # a loader wraps its worker's error in a traceback
            raise SvpError(str(error).rpartition("SvpError: ")[2].strip()) from error

    def _descend(self, count: int, loss: Callable[[slice], torch.Tensor]) -> None:
        """One step on a batch of `count`. `loss` is the mean over a part of it."""

        def learn(parts: list[slice]) -> None:
            self._optimiser.zero_grad()
            for part in parts:
                self._scaler.scale(loss(part) * (part.stop - part.start) / count).backward()

        in_parts(count, learn)
        self._scaler.unscale_(self._optimiser)
        learnt = [layer for group in self._optimiser.param_groups for layer in group["params"]]
        nn.utils.clip_grad_norm_(learnt, LARGEST_GRADIENT)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self.samples += count

    def _save(self) -> float:
        if not all(layer.isfinite().all() for layer in self._state.parameters()):
            raise SvpError(f"training on {self.device} has diverged")
        state = {"network": self._state.state_dict(), "optimiser": self._optimiser.state_dict()}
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
        self._state.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.seconds, self.samples = state["seconds"], state["samples"]
        log.info("Resuming after %s samples, %.0f%% of the budget", f"{self.samples:,}", 100 * self.progress)


def _start_worker(number: int) -> None:
    cv2.setNumThreads(0)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """torch watches only the process that forked the worker, which is a fork server that outlives a killed run."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
