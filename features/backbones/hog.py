"""The thesis's baseline: Felzenszwalb's HOG, 28 x 28 cells of 31 values. It is a torch module so that it exports."""

import torch
from torch import nn
from torch.nn import functional

from features.backbones.backbone import Backbone
from features.recipe import Recipe
from viewpoint.errors import SvpError

CELL = 8
ORIENTATIONS = 9
CLIP = 0.2


class Hog(nn.Module):
    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        grey = functional.pad(pictures.mean(1, keepdim=True), (1, 1, 1, 1), "replicate")
        dx, dy = grey[..., 1:-1, 2:] - grey[..., 1:-1, :-2], grey[..., 2:, 1:-1] - grey[..., :-2, 1:-1]
        bins = torch.arange(2 * ORIENTATIONS, device=pictures.device).view(1, -1, 1, 1)
        # Turned a hair, so that no upright gradient lies exactly between two bins for rounding to decide.
        angles = bins * torch.pi / ORIENTATIONS + 1e-3
        nearest = (dx * angles.cos() + dy * angles.sin()).argmax(1, keepdim=True)
        votes = (nearest == bins) * (dx * dx + dy * dy).sqrt()
        signed = functional.avg_pool2d(votes, CELL)
        unsigned = signed[:, :ORIENTATIONS] + signed[:, ORIENTATIONS:]

        energy = functional.pad(unsigned.square().sum(1, keepdim=True), (1, 1, 1, 1), "replicate")
        blocks = (4 * functional.avg_pool2d(energy, 2, stride=1) + 1e-6).rsqrt()
        # Each cell is normalised by each of the four blocks that it belongs to.
        scales = torch.stack(
            [blocks[..., :-1, :-1], blocks[..., :-1, 1:], blocks[..., 1:, :-1], blocks[..., 1:, 1:]], 1
        )
        clipped = (torch.cat([signed, unsigned], 1)[:, None] * scales).clamp(max=CLIP)
        texture = clipped[:, :, : 2 * ORIENTATIONS].sum(2) / (2 * ORIENTATIONS) ** 0.5
        return torch.cat([clipped.sum(1) / 2, texture], 1)


def load(recipe: Recipe) -> Backbone:
    if recipe.weights:
        raise SvpError("hog has no weights; leave out --weights")
    return Backbone({"hog": Hog()}, recipe, size=227, mean=(0, 0, 0), std=(1, 1, 1))
