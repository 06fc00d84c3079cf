"""What the network is trained to do. A target of NaN is not known, and costs nothing."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from features.synthesis.samples import Sample
from predict.estimate.posterior import BINS

# Render for CNN's soft targets fall by e every so many degrees, out to a limit: azimuth, elevation, tilt.
SPREADS, REACHES = (3.0, 2.0, 2.0), (15.0, 6.0, 6.0)
ANGLE_WEIGHTS = (1.0, 0.9, 0.6)
KEYPOINT_WEIGHT, HIDDEN_KEYPOINT_WEIGHT = 0.3, 0.25
BOX_WEIGHT, SIZE_WEIGHT, CLASS_WEIGHT = 8.0, 2.0, 0.5
BOX_LIMITS = (-0.25, 1.25)  # shares of the crop: what lies farther out cannot be told


def soft_targets(angles: torch.Tensor, bin_widths: Sequence[float], soft: bool = True) -> torch.Tensor:
    """(N, 3) degrees to (N, 3, BINS) distributions. Unknown angles get all zeros."""
    widths, spreads, reaches = (angles.new_tensor(values)[:, None] for values in (bin_widths, SPREADS, REACHES))
    steps = (torch.arange(BINS, device=angles.device) - angles[..., None] / widths + BINS / 2) % BINS - BINS / 2
    away = steps.abs() * widths
    weights = ((-away / spreads).exp() * (away <= reaches) if soft else (steps.abs() <= 0.5).float()).nan_to_num()
    return weights / weights.sum(-1, keepdim=True).clamp(min=1e-9)


def total_loss(
    outputs: dict[str, torch.Tensor], batch: Sample, bin_widths: Sequence[float], soft: bool
) -> torch.Tensor:
    """`outputs` are those of each sample's category, and `batch` holds stacked tensors."""
    angles, present = torch.as_tensor(batch.angles).float(), torch.as_tensor(batch.present).float()
    cross_entropy = -(soft_targets(angles, bin_widths, soft) * outputs["angles"].log_softmax(-1)).sum(-1)
    loss = cross_entropy.mean(0) @ angles.new_tensor(ANGLE_WEIGHTS)
    loss += functional.binary_cross_entropy_with_logits(outputs["presence"], present * 0.995 + 0.002)
    loss += _patch_loss(outputs["patch_logits"], torch.as_tensor(batch.mask), angles[:, 0].deg2rad())
    loss += BOX_WEIGHT * _distance(outputs["box"], torch.as_tensor(batch.box).clamp(*BOX_LIMITS))
    if "size" in outputs:
        loss += SIZE_WEIGHT * _distance(outputs["size"], torch.as_tensor(batch.size).log())
    if "classes" in outputs:
        folders = torch.as_tensor(batch.folder)
        mistakes = functional.cross_entropy(outputs["classes"], folders, ignore_index=-1, reduction="none")
        loss += CLASS_WEIGHT * mistakes.mean()
    if "fine" in outputs:
        loss += KEYPOINT_WEIGHT * _keypoint_loss(outputs, torch.as_tensor(batch.keypoints).float())
    return loss


def _distance(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return ((found - wanted.float().nan_to_num()).abs() * wanted.isfinite()).mean()


def _patch_loss(logits: torch.Tensor, masks: torch.Tensor, azimuths: torch.Tensor) -> torch.Tensor:
    """A dense auxiliary loss. It speeds up learning, above all under occlusion."""
    shown = functional.adaptive_avg_pool2d(masks, round(logits.shape[1] ** 0.5)).flatten(1)
    outline = functional.binary_cross_entropy_with_logits(logits[..., 0], shown.nan_to_num(), reduction="none")
    heading = torch.stack([azimuths.cos(), azimuths.sin()], 1).nan_to_num()[:, None]
    votes = (logits[..., 1:] - heading).square().sum(-1) * shown.nan_to_num()
    return (outline * shown.isfinite()).mean() + 1.5 * votes.mean()


def _keypoint_loss(outputs: dict[str, torch.Tensor], keypoints: torch.Tensor) -> torch.Tensor:
    known, (points, visible) = keypoints[..., 2].isfinite(), keypoints.nan_to_num().split([2, 1], -1)
    inside = known & ((points >= 0) & (points <= 1)).all(-1)
    weights = inside * (HIDDEN_KEYPOINT_WEIGHT + (1 - HIDDEN_KEYPOINT_WEIGHT) * visible[..., 0])
    seen = functional.binary_cross_entropy_with_logits(outputs["visible"], visible[..., 0], reduction="none")
    loss = 2 * (seen * known).mean()
    for maps in (outputs["coarse"], outputs["fine"]):
        side = maps.shape[-1]
        cells = torch.arange(side, device=maps.device) + 0.5
        across, down = (-(cells - points[..., None] * side).square() / (2 * 0.55**2)).softmax(-1).unbind(2)
        target = (down[..., :, None] * across[..., None, :]).flatten(2)
        loss += 2 * (-(target * maps.flatten(2).log_softmax(-1)).sum(-1) * weights).mean()
    return loss
