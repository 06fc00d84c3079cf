"""Train a decoder for each exact object."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from features.cache import Cache, digest
from features.device import Device
from features.exact.decoder import Network
from features.exact.examples import Example, Examples
from features.exact.photo_store import PhotoStore, principal_projection
from features.exact.scenes import PHOTO
from features.exact.templates import PatchEncoder
from features.exact.views import Renders
from features.training.data import background_photos
from features.training.settings import TrainingSettings
from predict.exact.objects import ExactObject
from viewpoint.geometry.angles import Floats

SETTINGS = ("weights", "size", "minutes", "samples", "backgrounds", "seed")
BATCH_SIZE = 16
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
        title, cache = f"Photos of {objects[0][1].shards[0].header.cad}", Cache(encode.cache.folder / "training", name)
        store = PhotoStore.filled(cache, title, examples.__getitem__, _fit_projection, self.settings)
        torch.manual_seed(self.settings.seed)
        network = Network(store.projection, *store.rows[0]["descriptors"].shape)
        seconds = store.train(network, BATCH_SIZE, self.device, self.settings.minutes)
        onnx = network.exported()
        shutil.rmtree(cache.folder)
        return onnx, len(store.rows), seconds


def _fit_projection(examples: Sequence[Example]) -> Floats:
    return principal_projection(np.concatenate([one.patches[one.in_box] for one in examples]), CHANNELS)
