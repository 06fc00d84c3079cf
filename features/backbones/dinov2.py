"""The default. DINOv2's last feature map mistakes a car's front for its rear far less than pool5 does."""

from features.backbones.backbone import Backbone
from features.backbones.timm_model import DIMENSIONS, LastFeatureMap, pretrained
from features.recipe import Recipe

SIZE = 224
# The first two blocks stay in float: with them in int8, the cosine with torch falls from 0.997 to 0.96.
FIRST_INT8_LAYER = 8


def load(recipe: Recipe) -> Backbone:
    net = pretrained("vit_small_patch14_dinov2.lvd142m", recipe, img_size=SIZE)
    return Backbone(
        {"last": LastFeatureMap(net)}, recipe, SIZE, dimensions=DIMENSIONS, refine=True, int8_from=FIRST_INT8_LAYER
    )
