"""The default. DINOv2's last feature map mistakes a car's front for its rear far less than pool5 does."""

from torch import nn

from features.backbones.backbone import Backbone
from features.backbones.fused import FusedBlock
from features.backbones.timm_model import DIMENSIONS, LastFeatureMap, pretrained
from features.recipe import Recipe

SIZE = 224


class Dinov2(LastFeatureMap):
    def fuse(self) -> None:
        self.net.blocks = nn.Sequential(*map(FusedBlock, self.net.blocks))


def load(recipe: Recipe) -> Backbone:
    net = pretrained("vit_small_patch14_dinov2.lvd142m", recipe, img_size=recipe.size or SIZE)
    return Backbone({"last": Dinov2(net)}, recipe, SIZE, dimensions=DIMENSIONS, refine=True)
