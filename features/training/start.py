"""The network that training starts from: a pretrained backbone, or a model file."""

from contextlib import closing

import torch

from features.backbones import dinov2, load_backbone
from features.recipe import Recipe
from features.training.network import Network
from features.training.settings import TrainingSettings
from features.training.weights import stored_parameters
from predict.model import Model
from viewpoint.errors import SvpError, cause_of

DINOV2 = ("dinov2", dinov2.SLIM)


def starting_network(settings: TrainingSettings, categories: list[str], keypoints: list[str]) -> tuple[Network, Recipe]:
    torch.manual_seed(settings.seed)
    if not settings.start:
        recipe = Recipe(settings.backbone.lower(), weights=settings.weights, size=settings.size)
        return Network(load_backbone(recipe), len(categories), len(keypoints)), recipe
    with closing(Model(settings.start)) as model:
        description, encoder = model.description, model.onnx
    try:
        parameters = stored_parameters(encoder)
    except Exception as error:  # protobuf's errors have no narrower base
        raise SvpError(f"{settings.start}: its encoder does not load: {cause_of(error)}") from error
    size = description.crop.size if parameters else settings.size
    recipe = Recipe(description.recipe["backbone"], weights=settings.weights, size=size)
    # A trained DINOv2 is whole in its file, so it needs no download.
    whole = parameters.get("backbone.network.0.net.blocks.0.mlp.fc1.bias") if recipe.backbone in DINOV2 else None
    backbone = load_backbone(recipe) if whole is None else dinov2.blank(recipe, len(whole))
    network = Network(backbone, len(categories), len(keypoints))
    network.backbone.load_state_dict(_under("backbone.", parameters), strict=False)
    for top, category in zip(network.tops, categories, strict=True):
        # Without a top of its own, a class starts from the first: what it has learnt of seeing carries over.
        number = description.categories.index(category) if category in description.categories else 0
        own = _under(f"tops.{number}.", parameters)
        same_keypoints = keypoints == description.keypoints
        top.load_state_dict({n: v for n, v in own.items() if same_keypoints or not n.startswith("maps.")}, strict=False)
    return network, recipe


def _under(prefix: str, parameters: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): values for name, values in parameters.items() if name.startswith(prefix)}
