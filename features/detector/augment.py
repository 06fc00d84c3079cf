"""A scene is drawn several times, so each draw is cropped, scaled, mirrored and toned anew, on the training device."""

from typing import NamedTuple

import torch
from torch.nn import functional

SIZE = (384, 256)
SMALLEST_ZOOM, LARGEST_ZOOM = 0.86, 1.35
# An object that shows less, or is smaller, is neither taught nor held against the detector.
LEAST_SHOWN, LEAST_INSIDE, FEWEST_PIXELS = 0.2, 0.2, 4


class Batch(NamedTuple):
    pictures: torch.Tensor  # (B, 3, H, W), from 0 to 255
    boxes: torch.Tensor  # (B, M, 4), with their hidden parts, and cut at the picture's edge
    categories: torch.Tensor  # (B, M)
    present: torch.Tensor  # (B, M)
    taught: torch.Tensor  # (B, M): present, and clear enough


def augmented(
    pictures: torch.Tensor, boxes: torch.Tensor, categories: torch.Tensor, shown: torch.Tensor, mirror: bool
) -> Batch:
    """From stacked scenes."""
    count, device = len(pictures), pictures.device
    whole, size = (torch.tensor(sides).to(device, non_blocking=True) for sides in (pictures.shape[2:0:-1], SIZE))
    zoom = SMALLEST_ZOOM * (LARGEST_ZOOM / SMALLEST_ZOOM) ** torch.rand(count, 1, device=device) ** 2
    # The crop's middle and half its sides, where the scene runs from -1 to 1.
    halves = (size / whole / zoom * (0.05 * torch.randn(count, 2, device=device)).exp()).clamp(max=1)
    middles = (1 - halves) * (2 * torch.rand(count, 2, device=device) - 1)
    if mirror:
        halves[:, 0] *= 2 * torch.randint(2, (count,), device=device) - 1
    affine = torch.cat([torch.diag_embed(halves), middles[..., None]], 2)
    grid = functional.affine_grid(affine, [count, 3, SIZE[1], SIZE[0]], align_corners=False)
    planes = functional.grid_sample(pictures.permute(0, 3, 1, 2) / 255, grid, "bilinear", "border", False)

    corners = ((2 * boxes.unflatten(2, (2, 2)) / whole - 1 - middles[:, None, None]) / halves[:, None, None] + 1) / 2
    low, high = corners.amin(2), corners.amax(2)
    inner = torch.cat([low.clamp(0, 1) * size, high.clamp(0, 1) * size], 2)
    sides = inner[..., 2:] - inner[..., :2]
    present = (shown > 0) & (sides.amin(2) > 1)
    clear = (shown >= LEAST_SHOWN) & (sides.prod(2) >= LEAST_INSIDE * ((high - low) * size).prod(2))
    large = (sides.amin(2) >= FEWEST_PIXELS) & (sides.amax(2) >= 2 * FEWEST_PIXELS)
    return Batch(255 * _toned(planes), inner, categories, present, present & clear & large)


def _toned(planes: torch.Tensor) -> torch.Tensor:
    count, device = len(planes), planes.device
    saturation, gamma, gain, veil, blur, grain = torch.randn(6, count, 1, 1, 1, device=device)
    grey, hue = torch.rand(2, count, 1, 1, 1, device=device)
    luma, balance = planes.mean(1, keepdim=True), (0.04 * torch.randn(count, 3, 1, 1, device=device)).exp()
    planes = torch.where(hue < 0.15, planes.flip(1), planes)
    planes = luma + (planes * balance - luma) * (1 + 0.25 * saturation) * (grey >= 0.05)
    planes = planes.clamp(1e-3, 1) ** (0.2 * gamma).exp() * (0.08 + 0.2 * gain).exp() + 0.03 * veil
    smooth = functional.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)
    planes = planes + (smooth - planes) * (0.6 * blur - 0.2).clamp(-1.5, 1)  # below 0 it sharpens
    return (planes + 0.012 * grain.clamp(min=0) * torch.randn_like(planes)).clamp(0, 1)
