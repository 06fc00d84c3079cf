"""Train a decoder for each exact object: synthetic photos are encoded once, and then drawn many times."""

import json
import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from features.cache import Cache, digest
from features.device import Device
from features.exact.decoder import Network, Trainer
from features.exact.examples import Example, Examples
from features.exact.scenes import PHOTO
from features.exact.templates import PatchEncoder
from features.exact.views import Renders
from features.training.data import background_photos
from features.training.settings import TrainingSettings
from predict.exact.objects import ExactObject
from viewpoint.geometry.angles import Floats
from viewpoint.running.parallel import core_count, map_in_order
from viewpoint.running.terminal import log, progress_bar

SETTINGS = ("weights", "size", "minutes", "samples", "backgrounds", "seed")
PHOTO_SHARE = 0.68  # of a budget in minutes, that goes on making photos
PIECE, MOST_PHOTOS, MOST_DRAWS = 50, 20_000, 10
CHANNELS = 320  # that are kept of each patch


@dataclass(frozen=True)
class DecoderTraining:
    settings: TrainingSettings  # with one object's share of the budget
    device: Device
    backgrounds: Sequence[Path]

    @classmethod
    def of(cls, settings: TrainingSettings, objects: int, device: str) -> "DecoderTraining":
        settings.refuse_others(SETTINGS, "does not go with exact objects")
        minutes, samples = (
            settings.minutes and settings.minutes / objects,
            settings.samples and -(-settings.samples // objects),
        )
        return cls(
            replace(settings, minutes=minutes, samples=samples),
            Device.choose(device),
            background_photos(settings.backgrounds),
        )

    @property
    def key(self) -> str:
        budget = [getattr(self.settings, name) for name in ("minutes", "samples", "seed")]
        return digest(json.dumps([budget, [path.name for path in self.backgrounds]]))

    def __call__(
        self, name: str, objects: Sequence[tuple[ExactObject, Renders]], encode: PatchEncoder, photos: Sequence[Path]
    ) -> tuple[bytes, int, float]:
        """The first object's decoder, and the photos and seconds that it took. `name` is its own in the cache."""
        larger = [(subject, replace(renders, crop=PHOTO)) for subject, renders in objects]
        examples = Examples(larger, encode, [*photos, *self.backgrounds], self.settings.seed)
        store = Cache(encode.cache.folder / "training", name)
        store.folder.mkdir(exist_ok=True)
        pieces, seconds = self._photos(examples, store)
        rows, minutes = [row for piece in pieces for row in piece], self.settings.minutes
        budget = TrainingSettings(minutes=minutes and minutes * (1 - PHOTO_SHARE), samples=MOST_DRAWS * len(rows))
        torch.manual_seed(self.settings.seed)
        network = Network(store["projection"], *rows[0]["descriptors"].shape)
        (trainer := Trainer(network, self.device, budget, store.folder / f"{name}.checkpoint")).train(rows)
        log.info("%s photos, drawn %s times in all", f"{len(rows):,}", f"{trainer.samples:,}")
        onnx = network.exported()
        shutil.rmtree(store.folder)
        return onnx, len(rows), seconds + trainer.seconds

    def _photos(self, examples: Examples, store: Cache) -> tuple[list[np.ndarray], float]:
        """In pieces that are mapped from the store, where a stopped run left some. Also the seconds spent on them."""
        count, seconds = (0, 0.0) if (spent := store.load("spent")) is None else spent.tolist()
        count, origin, most = (
            int(count),
            time.monotonic() - seconds,
            min(self.settings.samples or math.inf, MOST_PHOTOS),
        )
        limit, shown = 60 * PHOTO_SHARE * (self.settings.minutes or math.inf), 0
        with progress_bar(f"Photos of {examples.objects[0][1].shards[0].header.cad}", 100) as advance:
            while count < most and seconds < limit:
                numbers = range(count, int(min(count + PIECE, most)))
                made = list(map_in_order(examples.__getitem__, numbers, core_count()))
                if not count:
                    store["projection"] = _projection(np.concatenate([one.patches[one.in_box] for one in made]))
                store[f"photos-{count}"] = _packed(made, store["projection"])
                count, seconds = numbers.stop, time.monotonic() - origin
                store["spent"] = np.array([count, seconds])
                advance((done := int(100 * min(max(count / most, seconds / limit), 1))) - shown)
                shown = done
        return [np.asarray(store.load(f"photos-{first}")) for first in range(0, count, PIECE)], seconds


def _projection(patches: Floats) -> Floats:
    """On their principal axes, half whitened and of unit spread. The last row is to be added."""
    variances, axes = np.linalg.eigh(np.cov(patches, rowvar=False, dtype=np.float32))
    variances = variances[-CHANNELS:].clip(1e-4 * variances.max())
    axes = axes[:, -CHANNELS:] / variances**0.25 / np.sqrt(variances).mean() ** 0.5
    return np.vstack([axes, -patches.mean(axis=0) @ axes], dtype=np.float32)


def _packed(examples: Sequence[Example], projection: Floats) -> np.ndarray:
    reduced = [one._replace(patches=one.patches @ projection[:-1] + projection[-1]) for one in examples]
    return np.array(reduced, [(name, "f2", values.shape) for name, values in reduced[0]._asdict().items()])
