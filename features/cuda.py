"""Encoding renders on a GPU. The CPU only unpacks them: the backdrop, the crop and the reduction are done there."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from features.backbones import Backbone, load_backbone
from features.device import Device, in_parts
from features.recipe import Recipe
from render.shard import Shard
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import BACKDROP, Crop

LUMA = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Pretrained:
    recipe: Recipe
    weights: str  # their digest
    backbone: Backbone | None  # a Dask worker loads it for itself

    def gpu_encoder(self, crop: Crop, reduction: Floats | None, device: str) -> "GpuEncoder | None":
        if not (chosen := Device.choose(device)).is_gpu:
            return None
        backbone, name = self.backbone or load_backbone(self.recipe), self.recipe.network
        if not self.backbone and backbone.digest() != self.weights:
            raise SvpError(f"a worker's {name} has other weights than this machine's; name a file with --weights")
        return GpuEncoder(backbone, crop, reduction, chosen)


class GpuEncoder:
    """Called from several threads, so that some read ahead while the GPU works for another."""

    def __init__(self, backbone: Backbone, crop: Crop, reduction: Floats | None, device: Device) -> None:
        self._backbone, self._crop, self._device = backbone.to(device.target), crop, device
        self._reduction = None if reduction is None else torch.tensor(reduction.T, device=device.target)
        self._launching = threading.Lock()

    def __call__(self, shard: Shard, rows: Sequence[int]) -> Floats:
        images, masks = zip(*shard.layers(rows), strict=True)
        placements = [self._crop.placement(masks[0].shape[::-1], Box(*box)) for box in shard.boxes[list(rows)].tolist()]
        batch = [self._pinned(arrays) for arrays in (images, masks, list(np.array(placements, np.float32)))]
        with self._launching, torch.inference_mode():
            parts = in_parts(len(rows), lambda cut: [self._encode(*(array[part] for array in batch)) for part in cut])
            result = torch.cat(parts).to("cpu", non_blocking=True)
            done = torch.Event(self._device.target)
            done.record(torch.accelerator.current_stream(self._device.target))
        done.synchronize()
        return result.numpy()

    def _pinned(self, arrays: Sequence[np.ndarray]) -> torch.Tensor:
        kind = torch.uint8 if arrays[0].dtype == np.uint8 else torch.float32
        stacked = torch.empty(len(arrays), *arrays[0].shape, dtype=kind, pin_memory=True)
        np.stack(arrays, out=stacked.numpy())
        return stacked

    def _encode(self, *batch: torch.Tensor) -> torch.Tensor:
        images, masks, placements = (part.to(self._device.target, non_blocking=True) for part in batch)
        crops = crop_renders(images, masks, placements, self._crop)
        with self._device.mixed_precision():
            rows = self._backbone(crops)
        return (rows if self._reduction is None else functional.normalize(rows @ self._reduction)).half()


def crop_renders(images: torch.Tensor, masks: torch.Tensor, placements: torch.Tensor, crop: Crop) -> torch.Tensor:
    """What `crop` makes of N renders on the backdrop. `placements` is (N, 2, 4), from `Crop.placement`."""
    # Relative to the backdrop, so that what no weight reaches is the backdrop.
    planes = images.view(*masks.shape, -1).permute(0, 3, 1, 2) - masks[:, None] * (BACKDROP / 255)
    if crop.grey and planes.shape[1] == 3:
        planes = (planes * planes.new_tensor(LUMA).view(3, 1, 1)).sum(1, keepdim=True)
    across, down = (_bicubic(placements[..., axis::2], masks.shape[2 - axis], crop.size)[:, None] for axis in (0, 1))
    return (down @ planes @ across.mT + BACKDROP).round().clamp(0, 255).permute(0, 2, 3, 1).expand(-1, -1, -1, 3)


def _bicubic(spans: torch.Tensor, length: int, size: int) -> torch.Tensor:
    """The (N, size, length) weights that resample each source span to its target span, as Pillow does."""
    start, end, first, last = spans.flatten(1).T[..., None, None]
    outputs, inputs = (torch.arange(count, device=spans.device) + 0.5 for count in (size, length))
    step, outputs = (end - start) / (last - first), outputs[:, None]
    away = ((start + (outputs - first) * step - inputs) / step.clamp(min=1)).abs().clamp(max=2)
    weights = torch.where(away < 1, (1.5 * away - 2.5) * away**2 + 1, ((2.5 - 0.5 * away) * away - 4) * away + 2)
    return weights / weights.sum(2, True).clamp(min=1e-6) * ((first < outputs) & (outputs < last))
