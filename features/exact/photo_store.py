"""Training on a frozen encoder: synthetic photos are encoded once, stored, and then drawn many times."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from features.cache import Cache
from features.device import Device
from features.training.optimisation import Batches, Optimisation
from features.training.settings import TrainingSettings
from viewpoint.geometry.angles import Floats
from viewpoint.running.parallel import core_count, map_in_order
from viewpoint.running.terminal import log, progress_bar

PHOTO_SHARE = 0.68  # of a budget in minutes, that goes on making photos
PIECE, MOST_BYTES, MOST_DRAWS = 50, 4.6e9, 10
RATE, WARM_UP = 3e-3, 0.1
# All of a photo's patches are shifted alike by this much, as a real camera's look would shift them.
SHIFT = 0.3


@dataclass(frozen=True)
class PhotoStore:
    """A stopped run goes on from what is in the cache."""

    cache: Cache
    rows: list[np.ndarray]  # each has the fields of one example, with its patches reduced
    seconds: float  # spent on them

    @classmethod
    def filled(
        cls,
        cache: Cache,
        title: str,
        example: Callable[[int], Any],
        fit_projection: Callable[[Sequence[Any]], Floats],
        settings: TrainingSettings,
    ) -> "PhotoStore":
        """An example is a named tuple of arrays, with `patches` first. The first few are fitted a projection."""
        cache.folder.mkdir(exist_ok=True)
        done, seconds = (0, 0.0) if (spent := cache.load("spent")) is None else spent.tolist()
        count, origin, shown = int(done), time.monotonic() - seconds, 0
        most, limit = settings.samples or math.inf, 60 * PHOTO_SHARE * (settings.minutes or math.inf)
        with progress_bar(title, 100) as advance:
            while count < most and seconds < limit:
                numbers = range(count, int(min(count + PIECE, most)))
                made = list(map_in_order(example, numbers, core_count()))
                if not count:
                    cache["projection"] = fit_projection(made)
                cache[f"photos-{count}"] = packed = _packed(made, cache["projection"])
                count, seconds = numbers.stop, time.monotonic() - origin
                most = min(most, PIECE * (MOST_BYTES // (PIECE * packed.itemsize)))
                cache["spent"] = np.array([count, seconds])
                advance((done := int(100 * min(max(count / most, seconds / limit), 1))) - shown)
                shown = done
        pieces = (np.asarray(cache.load(f"photos-{first}")) for first in range(0, count, PIECE))
        return cls(cache, [row for piece in pieces for row in piece], seconds)

    @property
    def projection(self) -> Floats:
        """Its last row is to be added."""
        return self.cache["projection"]

    def train(self, network: Any, batch_size: int, device: Device, minutes: float | None) -> float:
        """By the network's `loss` of stacked examples. Returns the seconds spent in all."""
        budget = TrainingSettings(minutes=minutes and minutes * (1 - PHOTO_SHARE), samples=MOST_DRAWS * len(self.rows))
        (trainer := _Trainer(network, device, budget, self.cache)).train(self.rows, batch_size)
        log.info("%s photos, drawn %s times in all", f"{len(self.rows):,}", f"{trainer.samples:,}")
        return self.seconds + trainer.seconds


class _Trainer(Optimisation):
    def __init__(self, network: Any, device: Device, settings: TrainingSettings, cache: Cache) -> None:
        self.network, checkpoint = network.to(device.target), cache.folder / f"{cache.key}.checkpoint"
        super().__init__(network, [{"params": list(network.parameters())}], device, settings, checkpoint)

    def train(self, rows: Sequence[np.ndarray], batch_size: int) -> None:
        def batches() -> Batches:
            while True:
                drawn = np.random.default_rng(self.samples).integers(len(rows), size=batch_size)
                columns = ([rows[row][name] for row in drawn] for name in rows[0].dtype.names or ())
                yield [torch.tensor(np.stack(column)).to(self.device.target).float() for column in columns]

        self._run(batches(), lambda: None)

    def step(self, *batch: torch.Tensor) -> None:
        rising, falling = 0.04 + self.progress / WARM_UP, (1 + math.cos(math.pi * self.progress)) / 2
        self._optimiser.param_groups[0]["lr"] = RATE * min(rising, falling)
        columns = batch[0] + SHIFT * torch.randn_like(batch[0][:, :1]), *batch[1:]
        self._descend(len(batch[0]), lambda part: self.network.loss(*(column[part] for column in columns)))


def principal_projection(patches: Floats, channels: int) -> Floats:
    """On their principal axes, half whitened and of unit spread. The last row is to be added."""
    variances, axes = np.linalg.eigh(np.cov(patches, rowvar=False, dtype=np.float32))
    variances = variances[-channels:].clip(1e-4 * variances.max())
    axes = axes[:, -channels:] / variances**0.25 / np.sqrt(variances).mean() ** 0.5
    return np.vstack([axes, -patches.mean(axis=0) @ axes], dtype=np.float32)


def _packed(examples: Sequence[Any], projection: Floats) -> np.ndarray:
    reduced = [one._replace(patches=one.patches @ projection[:-1] + projection[-1]) for one in examples]
    return np.array(reduced, [(name, "f2", values.shape) for name, values in reduced[0]._asdict().items()])
