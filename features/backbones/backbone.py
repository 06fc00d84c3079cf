"""A frozen network from eight-bit crops to unit embeddings."""

from collections.abc import Sequence

import torch
from torch import nn

from features.cache import digest
from features.recipe import Recipe
from predict.exporting import IMAGENET_MEAN, IMAGENET_STD
from viewpoint.errors import SvpError


class Backbone(nn.Module):
    mean: torch.Tensor
    std: torch.Tensor

    def __init__(
        self,
        layers: dict[str, nn.Module],
        recipe: Recipe,
        size: int,
        *,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
        dimensions: int = 0,
        refine: bool = False,
    ) -> None:
        """`layers` run in order up to the recipe's, or the first. The defaults are the thesis's: unreduced 1-NN."""
        super().__init__()
        self.layer = (recipe.layer or next(iter(layers))).lower()
        if self.layer not in layers:
            raise SvpError(f"{recipe.network} has no layer '{recipe.layer}'; choose from {', '.join(layers)}")
        self.layers = list(layers)[: list(layers).index(self.layer) + 1]
        self.network = nn.Sequential(*(layers[name] for name in self.layers))
        self.dimensions = dimensions if recipe.dimensions is None else recipe.dimensions
        self.size, self.refine = recipe.size or size, refine
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1))
        self.eval().requires_grad_(False)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """(N, size, size, 3) uint8 to (N, F)."""
        return nn.functional.normalize(self.feature_map(crops).flatten(1).float())

    def digest(self) -> str:
        return digest("".join(digest(tensor.numpy().tobytes()) for tensor in self.state_dict().values()))

    def feature_map(self, crops: torch.Tensor) -> torch.Tensor:
        return self.network(self.standardised(crops))

    def standardised(self, crops: torch.Tensor) -> torch.Tensor:
        return (crops.permute(0, 3, 1, 2).float() - self.mean) / self.std
