"""Crops to unit rows, through a cache that is named by contents, so that any rerun resumes."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from features.backbones import load_backbone
from features.cache import Cache, digest
from features.device import Device
from features.recipe import Recipe
from predict.estimate.search import to_bank_space
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Crop
from viewpoint.running.parallel import batched
from viewpoint.running.terminal import progress_bar

Boxed = tuple[Image.Image, Box]
BATCH = 24


class Describer:
    def __init__(self, recipe: Recipe, folder: Path, device: Device) -> None:
        backbone, self._device = load_backbone(recipe), device
        self.name, self.layers, self._crop = recipe.network, backbone.layers, Crop(backbone.size)
        self._cache = Cache(folder, digest(f"{recipe.network} {self.layers} {backbone.digest()}"))
        self._backbone = backbone.to(device.target)

    def __call__(self, title: str, pictures: Iterable[Boxed], count: int) -> list[Floats]:
        """The rows at each layer, up to the recipe's."""
        batches = []
        with progress_bar(f"{self.name}, {title}", count) as advance:
            for crops in map(np.stack, batched((self._crop(*picture) for picture in pictures), BATCH)):
                names = [f"{digest(crops.tobytes())}-{layer}" for layer in self.layers]
                if any(self._cache.load(name) is None for name in names):
                    self._store(crops, names)
                batches.append([self._cache[name] for name in names])
                advance(len(crops))
        return [np.concatenate(layer, dtype=np.float32) for layer in zip(*batches, strict=True)]

    def _store(self, crops: np.ndarray, names: list[str]) -> None:
        with torch.inference_mode(), self._device.mixed_precision():
            values = self._backbone.standardised(torch.from_numpy(crops).to(self._device.target))
            for name, layer in zip(names, self._backbone.network, strict=True):
                values = layer(values)
                self._cache[name] = to_bank_space(values.flatten(1).float().cpu().numpy(), None).astype(np.float16)
