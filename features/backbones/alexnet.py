"""The thesis's network, in torchvision's variant."""

from timm.models import load_state_dict
from torch import nn
from torchvision.models import AlexNet_Weights, alexnet

from features.backbones.backbone import Backbone
from features.recipe import Recipe


def load(recipe: Recipe) -> Backbone:
    net = alexnet(weights=None if recipe.weights else AlexNet_Weights.IMAGENET1K_V1)
    if recipe.weights:
        net.load_state_dict(load_state_dict(str(recipe.weights), weights_only=True))
    fc6 = nn.Sequential(nn.Flatten(), net.classifier[:3])
    return Backbone({"pool5": net.features, "fc6": fc6, "fc7": net.classifier[3:6]}, recipe, size=227)
