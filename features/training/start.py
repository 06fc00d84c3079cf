"""The network that training starts from: a pretrained backbone, or a model file."""

from contextlib import closing

import torch

from features.backbones import dinov2, load_backbone
from features.export import stored_weights
from features.recipe import Recipe
from features.training.head import Targets
from features.training.network import Network
from features.training.settings import USUAL_SIZE, TrainingSettings
from predict.model import BIN_WIDTHS, Model
from viewpoint.errors import SvpError, cause_of

DINOV2 = ("dinov2", dinov2.SLIM)


def starting_network(settings: TrainingSettings, categories: list[str], targets: Targets) -> tuple[Network, Recipe]:
    torch.manual_seed(settings.seed)
    name, size, bin_widths, weights = settings.backbone, settings.size or USUAL_SIZE, BIN_WIDTHS, {}
    if settings.start:
        with closing(Model(settings.start)) as model:
            description, encoder = model.description, model.onnx
        name = description.recipe.get("architecture", description.recipe["backbone"])
        if description.heads:
            try:
                size, bin_widths, weights = description.crop.size, description.bin_widths, stored_weights(encoder)
            except Exception as error:  # protobuf's errors have no narrower base
                raise SvpError(f"{settings.start}: its encoder does not load: {cause_of(error)}") from error
    recipe = Recipe(name, weights=settings.weights, size=size)
    # A trained DINOv2 is whole in its file, so it needs no download.
    whole = weights.get("backbone.network.0.net.blocks.0.mlp.fc1.bias") if recipe.network in DINOV2 else None
    backbone = load_backbone(recipe) if whole is None else dinov2.blank(recipe, len(whole))
    network = Network(backbone, len(categories), targets, bin_widths)
    if weights:
        backbone.load_state_dict(_under("backbone.", weights), strict=False)
        for head, category in zip(network.heads, categories, strict=True):
            # A new class starts from the first head: what that has learnt of seeing carries over.
            stored = _under(f"heads.{description.head_of(category)}.", weights)
            same = {
                "maps": targets.keypoints == description.keypoints,
                "classes": targets.classes == description.classes,
            }
            kept = {part: values for part, values in stored.items() if same.get(part.split(".")[0], True)}
            head.load_state_dict(kept, strict=False)
    return network, recipe


def _under(prefix: str, weights: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): values for name, values in weights.items() if name.startswith(prefix)}
