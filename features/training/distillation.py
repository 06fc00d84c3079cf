"""A trained DINOv2 is pruned, and then distilled from its former self."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from timm.layers import resample_abs_pos_embed
from torch.nn import functional

from features.backbones import dinov2
from features.recipe import Recipe
from features.synthesis.samples import Sample
from features.training.network import Network

TEACHER_SIZE = 112
RIDGE = 1e-3
# Matching the teacher's feature map keeps what it knows of real photos, which renders cannot teach.
MAP_WEIGHT, ANSWER_WEIGHT = 20.0, 0.5


def pruned(teacher: Network, samples: Sequence[Sample]) -> Network:
    student, recipe = copy.deepcopy(teacher), Recipe(dinov2.SLIM, size=dinov2.SLIM_SIZE)
    student.backbone = dinov2.blank(recipe, dinov2.SLIM_WIDTH)
    old, new = _transformer(teacher), _transformer(student)
    weights = dict(old.state_dict())
    weights["pos_embed"] = resample_abs_pos_embed(weights["pos_embed"], new.patch_embed.grid_size)

    def prune(block: Any, prefix: str, hidden: torch.Tensor) -> None:
        """Keep the units that add most, and let them stand in for the others by least squares."""
        mean, spread, outgoing = hidden.mean(0), hidden.T.cov(), block.mlp.fc2.weight
        importance = spread.diag() * (outgoing * block.ls2.gamma[:, None]).square().sum(0)
        kept = importance.topk(dinov2.SLIM_WIDTH).indices.sort().values
        ridge = RIDGE * spread.diag().mean() * torch.eye(len(kept))
        repaired = outgoing @ torch.linalg.solve(spread[kept][:, kept] + ridge, spread[kept]).T
        weights[f"{prefix}.fc1.weight"] = block.mlp.fc1.weight[kept]
        weights[f"{prefix}.fc1.bias"] = block.mlp.fc1.bias[kept]
        weights[f"{prefix}.fc2.weight"] = repaired
        weights[f"{prefix}.fc2.bias"] = block.mlp.fc2.bias + outgoing @ mean - repaired @ mean[kept]

    hooks = [
        block.mlp.fc2.register_forward_pre_hook(
            lambda _, inputs, block=block, number=number: prune(block, f"blocks.{number}.mlp", inputs[0].flatten(0, 1))
        )
        for number, block in enumerate(old.blocks)
    ]
    with torch.no_grad():
        teacher.grid(torch.from_numpy(np.stack([sample.crop for sample in samples])))
    for hook in hooks:
        hook.remove()
    new.load_state_dict(weights)
    return student


def distillation_loss(
    teacher: Network, crops: torch.Tensor, aspects: torch.Tensor, grid: torch.Tensor, angles: torch.Tensor
) -> torch.Tensor:
    """`grid` and `angles` are the student's, on the same crops."""
    with torch.no_grad():
        wanted = teacher.answer(taught := teacher.grid(crops), aspects)["angles"].softmax(-1)
    unlike = 1 - functional.cosine_similarity(grid.float(), taught.float()).mean()
    return MAP_WEIGHT * unlike - ANSWER_WEIGHT * (wanted * angles.log_softmax(-1)).sum((-2, -1)).mean()


def _transformer(network: Network) -> Any:
    return network.backbone.network[0].net
