"""The default. DINOv2's last feature map mistakes a car's front for its rear far less than pool5 does."""

from features.backbones.backbone import Backbone
from features.backbones.timm_model import DIMENSIONS, LastFeatureMap, pretrained
from features.recipe import Recipe

SIZE = 224
# The first block stays in float: its values have outliers, and it alone causes most of the error of int8.
FLOAT_LAYERS = range(4)


def load(recipe: Recipe) -> Backbone:
    net = pretrained("vit_small_patch14_dinov2.lvd142m", recipe, img_size=recipe.size or SIZE)
    return Backbone(
        {"last": LastFeatureMap(net)}, recipe, SIZE, dimensions=DIMENSIONS, refine=True, float_layers=FLOAT_LAYERS
    )
