"""DINOv2's last feature map mistakes a car's front for its rear far less than pool5 does."""

import timm
import torch
from torch import nn

from features.backbones.backbone import Backbone
from features.backbones.timm_model import DIMENSIONS, LARGEST_GRID, LastFeatureMap, pretrained
from features.recipe import Recipe

NAME, CHANNELS, SIZE = "vit_small_patch14_dinov2.lvd142m", 384, 224
# The form that training distils it into: 7 x 7 patches, and this many of the 1,536 hidden units of each block.
SLIM, SLIM_SIZE, SLIM_WIDTH = "dinov2-slim", 98, 1024
# Patches are matched by what these blocks make of them. Later ones tell what a part is, but no longer just where.
PATCH_BLOCKS = (5, 7, 9)
# Objects are found by these: the first keeps their colours, and the last tells what they are.
SCENE_BLOCKS = (2, 6, 9, 12)


class Dinov2(LastFeatureMap):
    # On a flat backdrop, the inputs of the first block's MLP have outliers that would cause most of int8's error.
    float_layers: tuple[str, ...] = ("0.mlp.fc1", "0.mlp.fc2")

    def int8_layers(self) -> list[nn.Module]:
        parts = self.net.blocks.named_modules()
        return [part for name, part in parts if isinstance(part, nn.Linear) and name not in self.float_layers]


class SlimDinov2(Dinov2):
    """Its map is enlarged to its teacher's, so that it can take over the teacher's heads."""

    float_layers = ()

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return nn.functional.interpolate(super().forward(pictures), LARGEST_GRID, mode="bilinear")


class PatchDinov2(Dinov2):
    """It gives (N, patches, channels), with the chosen blocks' channels side by side."""

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        blocks = self.net.forward_intermediates(
            pictures, [block - 1 for block in PATCH_BLOCKS], output_fmt="NLC", intermediates_only=True
        )
        return torch.cat([nn.functional.layer_norm(tokens, (CHANNELS,)) for tokens in blocks], dim=2)


class SceneDinov2(Dinov2):
    """It takes a picture of any size, and gives (N, rows, columns, channels) likewise."""

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        net, grid = self.net, self.net.patch_embed.proj(pictures)
        places = net.pos_embed[:, 1:].unflatten(1, net.patch_embed.grid_size).permute(0, 3, 1, 2)
        grid = grid + nn.functional.interpolate(places, grid.shape[2:], mode="bicubic")
        summary = (net.cls_token + net.pos_embed[:, :1]).expand(grid.shape[0], -1, -1)
        tokens, kept = torch.cat([summary, grid.flatten(2).transpose(1, 2)], 1), []
        for number, block in enumerate(net.blocks, 1):
            tokens = block(tokens)
            if number in SCENE_BLOCKS:
                kept.append(nn.functional.layer_norm(net.norm(tokens[:, 1:]), (CHANNELS,)))
        return torch.cat(kept, dim=2).unflatten(1, grid.shape[2:])


def load_scenes(recipe: Recipe) -> Backbone:
    return Backbone({"scene": SceneDinov2(pretrained(NAME, recipe))}, recipe, SIZE)


def load_patches(recipe: Recipe) -> Backbone:
    net = pretrained(NAME, recipe, img_size=recipe.size or SIZE)
    net.blocks = net.blocks[: max(PATCH_BLOCKS)]
    return Backbone({f"blocks {', '.join(map(str, PATCH_BLOCKS))}": PatchDinov2(net)}, recipe, SIZE)


def load(recipe: Recipe) -> Backbone:
    net = pretrained(NAME, recipe, img_size=recipe.size or SIZE)
    return Backbone({"last": Dinov2(net)}, recipe, SIZE, dimensions=DIMENSIONS, refine=True)


def blank(recipe: Recipe, width: int) -> Backbone:
    """Without weights, for a model file to fill. `width` counts the hidden units of a block."""
    net = timm.create_model(NAME, img_size=recipe.size, mlp_ratio=width / CHANNELS)
    return Backbone({"last": (SlimDinov2 if recipe.backbone == SLIM else Dinov2)(net)}, recipe, SIZE)
