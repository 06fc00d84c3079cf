"""The trained encoder: a backbone with a head for each class of object."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from features.backbones import Backbone
from features.backbones.timm_model import LARGEST_GRID
from features.training.head import Head, Targets
from viewpoint.errors import SvpError

# Crops are brightened or darkened towards this mean, so that dark streets look as the backbone expects.
MID_TONE, GAMMA_LIMITS = 0.42, (0.5, 1.2)


class Network(nn.Module):
    def __init__(self, backbone: Backbone, categories: int, targets: Targets, bin_widths: Sequence[float]) -> None:
        super().__init__()
        self.backbone, self.bin_widths = backbone, tuple(bin_widths)
        grid = self.grid(torch.zeros(1, backbone.size, backbone.size, 3, dtype=torch.uint8))
        self.heads = nn.ModuleList(Head(grid.shape[1], grid.shape[2], targets) for _ in range(categories))
        self.eval()  # for good: small batches would ruin the statistics of batch normalisation

    def forward(self, crops: torch.Tensor, aspects: torch.Tensor) -> dict[str, torch.Tensor]:
        outputs = self.answer(self.grid(crops), aspects)
        del outputs["patch_logits"]  # they serve only the loss
        return outputs

    def answer(self, grid: torch.Tensor, aspects: torch.Tensor) -> dict[str, torch.Tensor]:
        """Each output is (N, categories, ...)."""
        answers = [head(grid, aspects) for head in self.heads]
        return {name: torch.stack([answer[name].float() for answer in answers], 1) for name in answers[0]}

    def grid(self, crops: torch.Tensor) -> torch.Tensor:
        if crops.shape[1] != self.backbone.size:  # they were made for its teacher
            planes = functional.interpolate(
                crops.permute(0, 3, 1, 2).float(), self.backbone.size, mode="bicubic", antialias=True
            )
            crops = planes.permute(0, 2, 3, 1).clamp(0, 255)
        tones = (crops.float() + 1) / 256
        gamma = torch.tensor(MID_TONE).log() / tones.mean((1, 2, 3), keepdim=True).clamp(max=0.99).log()
        grid = self.backbone.feature_map(255 * (tones.log() * gamma.clamp(*GAMMA_LIMITS)).exp())
        if grid.ndim != 4:
            raise SvpError("training needs a layer that is a feature map, such as pool5")
        return functional.adaptive_avg_pool2d(grid, LARGEST_GRID) if grid.shape[2] > LARGEST_GRID else grid
