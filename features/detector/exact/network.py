"""The head: each patch tells which object it shows, and that object's box."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from features.backbones import Backbone
from features.backbones.dinov2 import CHANNELS
from features.detector.exact.heap import SIDE, Example
from features.detector.loss import generalised_overlap_loss
from features.exact.photo_store import principal_projection
from predict.exact.templates import PATCH
from viewpoint.geometry.angles import Floats

KEPT_CHANNELS = (32, 96, 128, 256)  # of each of the backbone's blocks
WIDTH, DILATIONS, DROPOUT = 96, (1, 2, 2), 0.15
USUAL_REACH = 40  # pixels, from a patch to a side of its box
LEAST_OWNED = 0.3  # of a patch, for it to be taught a box
# The head may fire on anything that synthetic clutter lacks. Likeness to these patches of each object does not.
PROTOTYPES, PURE_SHARE, NEAREST = 1024, 0.8, 3


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(WIDTH, WIDTH, 5, padding=2 * dilation, dilation=dilation, groups=WIDTH)
        self.mix = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, grid: torch.Tensor) -> torch.Tensor:
        return grid + self.mix(grid + self.near(grid.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))


class Head(nn.Module):
    def __init__(self, objects: int) -> None:
        super().__init__()
        last = nn.Linear(WIDTH, 4 + objects + 1)
        nn.init.normal_(last.weight, std=0.006)
        last.bias = nn.Parameter(torch.tensor([0.0] * (4 + objects) + [2]))  # most patches show none
        blocks = map(_Block, DILATIONS)
        self.layers = nn.Sequential(nn.Linear(sum(KEPT_CHANNELS), WIDTH), nn.GELU(), *blocks, nn.LayerNorm(WIDTH), last)

    def forward(self, grid: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From (B, H, W, C) reduced patches: (B, N, 4) boxes, and the logits of each object and then of none."""
        rows, columns = (torch.arange(count, device=grid.device) for count in grid.shape[1:3])
        centres = (torch.stack(torch.meshgrid(columns, rows, indexing="xy"), 2).flatten(0, 1) + 0.5) * PATCH
        values = self.layers(grid).flatten(1, 2)
        reaches = values[..., :4].clamp(-4, 4).exp() * USUAL_REACH
        return torch.cat([centres - reaches[..., :2], centres + reaches[..., 2:]], 2), values[..., 4:]

    def loss(self, patches: torch.Tensor, shares: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
        found, logits = self(functional.dropout(patches, DROPOUT).unflatten(1, (SIDE // PATCH, -1)))
        owned = functional.threshold(shares[..., :-1].amax(2), LEAST_OWNED, 0)
        misplaced = (owned * generalised_overlap_loss(found, boxes)).sum() / owned.sum().clamp(min=1)
        return misplaced - (shares * logits.log_softmax(2)).sum(2).mean()


class Network(nn.Module):
    """From an (H, W, 3) picture to each patch's box, and for each object its probability and its likeness."""

    def __init__(self, backbone: Backbone, projection: Floats, head: Head, examples: Sequence[np.ndarray]) -> None:
        """`examples` are stored ones, from which the prototypes are taken."""
        super().__init__()
        self.backbone, self.head, self.projection = backbone, head, nn.Buffer(torch.tensor(projection))
        objects = range(examples[0]["shares"].shape[1] - 1)
        self.prototypes = nn.Buffer(torch.stack([_prototypes(examples, number) for number in objects]))

    def forward(self, picture: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        grid = self.backbone.feature_map(picture[None]) @ self.projection[:-1] + self.projection[-1]
        boxes, logits = self.head(grid)
        similarities = self.prototypes @ _identities(grid[0].flatten(0, 1)).T
        return boxes[0], logits[0].softmax(1)[:, :-1], similarities.topk(NEAREST, 1).values.mean(1).T


def fit_projection(examples: Sequence[Example]) -> Floats:
    """Each block is reduced by itself, as the first would else crowd out the last."""
    patches = np.concatenate([one.patches[::2] for one in examples]).reshape(-1, len(KEPT_CHANNELS), CHANNELS)
    parts = [principal_projection(patches[:, block], kept) for block, kept in enumerate(KEPT_CHANNELS)]
    axes = torch.block_diag(*(torch.tensor(part[:-1]) for part in parts))
    return np.vstack([axes, np.concatenate([part[-1] for part in parts])])


def _identities(patches: torch.Tensor) -> torch.Tensor:
    """The last block tells best what a thing is."""
    return functional.normalize(patches[:, -KEPT_CHANNELS[-1] :].float(), dim=1)


def _prototypes(examples: Sequence[np.ndarray], number: int) -> torch.Tensor:
    pure = [(one, np.flatnonzero(one["shares"][:, number] > PURE_SHARE)) for one in examples]
    step = sum(len(rows) for _, rows in pure) // PROTOTYPES + 1
    rng = np.random.default_rng(number)
    patches = np.concatenate([one["patches"][rows[rng.integers(step) :: step]] for one, rows in pure])[:PROTOTYPES]
    return functional.pad(_identities(torch.tensor(patches)), (0, 0, 0, PROTOTYPES - len(patches)))
