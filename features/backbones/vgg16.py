"""The thesis's method on a network of the same period."""

from torch import nn

from features.backbones.backbone import Backbone
from features.backbones.timm_model import pretrained
from features.recipe import Recipe


def load(recipe: Recipe) -> Backbone:
    net = pretrained("vgg16.tv_in1k", recipe)
    fc6, fc7 = (nn.Sequential(layer, nn.ReLU()) for layer in (net.pre_logits.fc1, net.pre_logits.fc2))
    return Backbone({"pool5": net.features, "fc6": fc6, "fc7": fc7}, recipe, size=224)
