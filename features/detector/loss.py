"""Task-aligned assignment (Feng et al. 2021), with a quality focal loss (Li et al. 2020) and a GIoU loss."""

import torch
from torch.nn import functional

from features.detector.augment import Batch
from features.detector.network import Cells

CELLS_AN_OBJECT = 9
SCORE_POWER, OVERLAP_POWER = 0.5, 4
# A cell may answer for a box that is no farther than this from its centre, as a small box may hold no centre.
REACH = 3  # pixels
BOX_WEIGHT, CLASS_WEIGHT = 2.5, 0.3
# A cell whose box overlaps an untaught object so much is not wrong.
EXCUSED_OVERLAP = 0.35


def detection_loss(cells: Cells, batch: Batch) -> torch.Tensor:
    with torch.no_grad():
        owners, targets, counted = _assigned(cells, batch)
    logits, total = cells.object_logits, targets.sum().clamp(min=1)
    focus = (logits.sigmoid() - targets).square() * counted
    objects = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none") * focus
    boxes = generalised_overlap_loss(cells.boxes, batch.boxes.gather(1, owners[..., None].expand(-1, -1, 4)))
    classes = functional.cross_entropy(
        cells.class_logits.transpose(1, 2), batch.categories.gather(1, owners), reduction="none"
    )
    return (2 * objects + targets * (BOX_WEIGHT * boxes + CLASS_WEIGHT * classes)).sum() / total


def _assigned(cells: Cells, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each cell's object, the score that it should give, and whether that score counts. All are (B, N)."""
    truth = batch.boxes[:, :, None]
    overlaps = torch.div(*_intersection_and_union(cells.boxes[:, None], truth))  # (B, M, N)
    near = ((cells.centres > truth[..., :2] - REACH) & (cells.centres < truth[..., 2:] + REACH)).all(3)
    fitness = cells.object_logits.sigmoid()[:, None] ** SCORE_POWER * overlaps**OVERLAP_POWER
    fitness = fitness * (near & batch.taught[..., None])
    chosen = (fitness >= fitness.topk(CELLS_AN_OBJECT).values[..., -1:]) & (fitness > 0)
    owners = (overlaps * chosen).argmax(1)
    chosen &= owners[:, None] == torch.arange(overlaps.shape[1], device=owners.device)[:, None]
    fitness = fitness * chosen
    best_overlaps = (overlaps * chosen).amax(2, keepdim=True)
    targets = (fitness / fitness.amax(2, keepdim=True).clamp(min=1e-20) * best_overlaps).amax(1)
    excused = (overlaps * (batch.present & ~batch.taught)[..., None]).amax(1) > EXCUSED_OVERLAP
    return owners, targets, (targets > 0) | ~excused


def generalised_overlap_loss(guess: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """torchvision's would make a GPU wait for the host."""
    shared, either = _intersection_and_union(guess, truth)
    hull = _area(torch.minimum(truth[..., :2], guess[..., :2]), torch.maximum(truth[..., 2:], guess[..., 2:]))
    return 2 - shared / either - either / hull


def _intersection_and_union(guess: torch.Tensor, truth: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A guess always has an area."""
    shared = _area(torch.maximum(truth[..., :2], guess[..., :2]), torch.minimum(truth[..., 2:], guess[..., 2:]))
    return shared, _area(truth[..., :2], truth[..., 2:]) + _area(guess[..., :2], guess[..., 2:]) - shared


def _area(low: torch.Tensor, high: torch.Tensor) -> torch.Tensor:
    sides = (high - low).clamp(min=0)
    return sides[..., 0] * sides[..., 1]
