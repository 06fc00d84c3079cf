"""An encoder's batches on a GPU: each sample is drawn several times, shifted and toned anew."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import torch
from torch.nn import functional

from features.synthesis.samples import MASK_SIZE, Sample
from features.training.store import redrawn

Batch = tuple[Sample, torch.Tensor]  # stacked samples, and their categories
LARGEST_SHIFT = 3  # pixels


def replayed(fresh: Iterator[Batch], target: torch.device) -> Generator[Batch]:
    columns = ([torch.as_tensor(column) for column in (*batch[:-1], categories)] for batch, categories in fresh)
    with closing(redrawn(columns, target)) as batches:
        for *parts, categories in batches:
            yield _varied(Sample._make([*parts, ()])), categories


def _varied(batch: Sample) -> Sample:
    crops, mask, keypoints, box = map(torch.as_tensor, (batch.crop, batch.mask, batch.keypoints, batch.box))
    side, shift = crops.shape[1], torch.randint(-LARGEST_SHIFT, LARGEST_SHIFT + 1, (2,)).tolist()
    planes = _shifted(crops.permute(0, 3, 1, 2).float(), *shift)
    saturation, gain, veil = torch.randn(3, len(crops), 1, 1, 1, device=crops.device)
    toned = torch.lerp(planes.mean(1, keepdim=True), planes, 1 + 0.2 * saturation) * (1 + 0.1 * gain) + 6 * veil
    for axis, pixels in enumerate(shift):
        keypoints[..., axis] += pixels / side
        box[:, axis::2] += pixels / side
    mask = _shifted(mask[:, None], *(round(pixels * MASK_SIZE / side) for pixels in shift))[:, 0]
    crops = toned.clamp(0, 255).permute(0, 2, 3, 1)
    varied: dict[str, Any] = {"crop": crops, "mask": mask, "keypoints": keypoints, "box": box}
    return batch._replace(**varied)


def _shifted(planes: torch.Tensor, right: int, down: int) -> torch.Tensor:
    return functional.pad(planes, (right, -right, down, -down), "replicate")
