"""Backbones by name. Each module here has a `load(recipe)`; any other name is a timm model's."""

from collections.abc import Callable

from features.backbones import alexnet, dinov2, hog, timm_model, vgg16
from features.backbones.backbone import Backbone
from features.recipe import Recipe
from viewpoint.errors import SvpError, cause_of

NAMED = {"dinov2": dinov2.load, "alexnet": alexnet.load, "vgg16": vgg16.load, "hog": hog.load}


def load_backbone(recipe: Recipe, load: Callable[[Recipe], Backbone] | None = None) -> Backbone:
    """Always with real weights: if they cannot be had, this raises SvpError. `load` overrides the name."""
    if recipe.weights and not recipe.weights.is_file():
        raise SvpError(f"{recipe.weights}: no such file")
    try:
        return (load or NAMED.get(recipe.network, timm_model.load))(recipe)
    except SvpError:
        raise
    except Exception as error:  # downloads, unpicklers and key checks each have their own kinds
        if recipe.weights:
            raise SvpError(f"{recipe.weights}: not a file of {recipe.network} weights: {cause_of(error)}") from error
        raise SvpError(
            f"the weights of {recipe.network} cannot be downloaded ({cause_of(error)}); use --weights FILE"
        ) from error
