"""Any timm model. Its last feature map takes the place of pool5."""

import math
from typing import Any

import timm
import torch
from torch import nn

from features.backbones.backbone import Backbone
from features.recipe import BACKBONES, Recipe
from viewpoint.errors import SvpError

LARGEST_GRID = 8
DIMENSIONS = 64


class LastFeatureMap(nn.Module):
    def __init__(self, net: Any) -> None:
        super().__init__()
        self.net = net

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        grid = self.net.forward_features(pictures)
        if grid.ndim == 3:  # tokens; the class and register tokens come first, and have no place
            side = math.isqrt(grid.shape[1])
            grid = grid[:, -side * side :].unflatten(1, (side, side))
        if grid.shape[1] == grid.shape[2]:  # channels last
            grid = grid.permute(0, 3, 1, 2)
        stride = math.ceil(grid.shape[2] / LARGEST_GRID)
        return nn.functional.avg_pool2d(grid, stride, ceil_mode=True) if stride > 1 else grid


def pretrained(name: str, recipe: Recipe, **options: Any) -> Any:
    source = {"file": str(recipe.weights), "custom_load": False} if recipe.weights else None
    return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **options)


def load(recipe: Recipe) -> Backbone:
    name = recipe.network.removeprefix("timm/")
    if not timm.is_model(name):
        raise SvpError(f"no backbone is named '{recipe.backbone}': choose {BACKBONES}")
    net = pretrained(name, recipe)
    config = net.pretrained_cfg
    layers: dict[str, nn.Module] = {"last": LastFeatureMap(net)}
    size = config["input_size"][-1]
    return Backbone(layers, recipe, size, mean=config["mean"], std=config["std"], dimensions=DIMENSIONS, refine=True)
