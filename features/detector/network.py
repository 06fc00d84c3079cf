"""A pretrained backbone, a feature pyramid, and a box for every cell of its three levels."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

import timm
import torch
from torch import nn
from torch.nn import functional

from features.backbones.timm_model import pretrained
from features.recipe import Recipe
from viewpoint.errors import SvpError, cause_of

BACKBONE = "mobilenetv3_large_100.ra_in1k"
STRIDES, WIDTHS = (8, 16, 32), (64, 96, 96)
USUAL_SIDE = 4  # of a box, in its level's strides
PRIOR_LOGIT = -4.6  # one cell in a hundred holds an object


class Cells(NamedTuple):
    """For the N cells of each of B pictures."""

    boxes: torch.Tensor  # (B, N, 4), in pixels
    object_logits: torch.Tensor  # (B, N)
    class_logits: torch.Tensor  # (B, N, classes)
    centres: torch.Tensor  # (N, 2)

    @classmethod
    def joined(cls, levels: Iterable["Cells"]) -> "Cells":
        *batched, centres = zip(*levels, strict=True)
        return cls._make([*(torch.cat(parts, 1) for parts in batched), torch.cat(centres)])


class Network(nn.Module):
    def __init__(self, recipe: Recipe, class_count: int) -> None:
        super().__init__()
        self.backbone = _backbone(recipe)
        config, channels = self.backbone.pretrained_cfg, self.backbone.feature_info.channels()
        self.mean, self.std = map(nn.Buffer, 255 * torch.tensor([config["mean"], config["std"]]).view(2, 3, 1, 1))
        self.laterals = nn.ModuleList(_layer(*widths, 1) for widths in zip(channels, WIDTHS, strict=True))
        self.downwards = nn.ModuleList(_layer(*widths, 1) for widths in zip(WIDTHS[1:], WIDTHS, strict=False))
        self.mixers = nn.ModuleList(
            nn.Sequential(*(_layer(width, width, 3) for _ in range(depth)))
            for width, depth in zip(WIDTHS, (1, 2, 2), strict=True)
        )
        outputs = [nn.Conv2d(width, 5 + class_count, 1) for width in WIDTHS]
        for output in outputs:
            nn.init.normal_(output.weight, std=0.01)
            output.bias = nn.Parameter(torch.tensor([0, 0, 0, 0, PRIOR_LOGIT] + [0] * class_count))
        self.heads = nn.ModuleList(
            nn.Sequential(_layer(w, w, 3), last) for w, last in zip(WIDTHS, outputs, strict=True)
        )

    def train(self, mode: bool = True) -> "Network":
        """The backbone keeps the statistics of real photos."""
        super().train(mode).get_submodule("backbone").eval()
        return self

    def standardised(self, pictures: torch.Tensor) -> torch.Tensor:
        """From (B, 3, H, W), 0 to 255. The sides must be multiples of the largest stride."""
        return (pictures - self.mean) / self.std

    def forward(self, pictures: torch.Tensor) -> Cells:
        return self.cells(self.backbone(self.standardised(pictures)))

    def cells(self, maps: list[torch.Tensor]) -> Cells:
        levels, above = list[Cells](), None
        for level in reversed(range(len(STRIDES))):
            grid = self.laterals[level](maps[level])
            if above is not None:
                grid = grid + functional.interpolate(self.downwards[level](above), scale_factor=2.0)
            above = self.mixers[level](grid)
            levels.append(decoded(self.heads[level](above).float(), STRIDES[level]))
        return Cells.joined(levels)


def decoded(grid: torch.Tensor, stride: int) -> Cells:
    """From one level's (B, 5 + classes, H, W): a box's offset and its sides' logarithms, and then the logits."""
    rows, columns = (torch.arange(count, device=grid.device) for count in grid.shape[2:])
    centres = (torch.stack(torch.meshgrid(columns, rows, indexing="xy"), 2).flatten(0, 1) + 0.5) * stride
    values = grid.flatten(2).transpose(1, 2)
    middles, halves = (
        centres + 2 * stride * values[..., :2],
        values[..., 2:4].clamp(-4, 4).exp() * USUAL_SIDE * stride / 2,
    )
    return Cells(torch.cat([middles - halves, middles + halves], 2), values[..., 4], values[..., 5:], centres)


def _layer(inputs: int, outputs: int, side: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _backbone(recipe: Recipe) -> Any:
    name = recipe.backbone.removeprefix("timm/")
    try:
        untrained: Any = timm.create_model(name, features_only=True)
        levels = [untrained.feature_info.reduction().index(stride) for stride in STRIDES]
    except (RuntimeError, ValueError) as error:
        raise SvpError(
            f"a detector's backbone is a convolutional timm model, such as {BACKBONE}, not '{name}'"
        ) from error
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier's weights go unused
    try:
        return pretrained(name, recipe, features_only=True, out_indices=levels)
    except Exception as error:  # the hub's client and the loaders each have their own kinds
        raise SvpError(f"{recipe.weights or name}: the weights cannot be loaded: {cause_of(error)}") from error
