"""A decoder's network, and its loss. The encoder stays frozen, and so keeps what it knows of real photos."""

import math

import torch
from torch import nn
from torch.nn import functional

from predict.exact.decoder import DESCRIPTORS, IN_BOX, PATCHES
from predict.exporting import exporting, to_onnx
from viewpoint.geometry.angles import Floats

WIDTH, BLOCKS, GAIN = 128, 2, 0.1
SHOWN_WEIGHT = 0.3


class _Block(nn.Module):
    """Each patch hears from those round it, and from the whole box."""

    def __init__(self) -> None:
        super().__init__()
        self.near, self.whole = nn.Conv2d(WIDTH, WIDTH, 5, padding=2, groups=WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, tokens: torch.Tensor, in_box: torch.Tensor) -> torch.Tensor:
        inside, side = tokens * in_box, math.isqrt(tokens.shape[1])
        near = self.near(inside.unflatten(1, (side, side)).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)
        whole = self.whole(inside.sum(1, keepdim=True) / (in_box.sum(1, keepdim=True) + 1))
        return tokens + self.mix(tokens + near + whole)


class Network(nn.Module):
    """It reads patches that have been reduced by `projection`, whose last row is added."""

    def __init__(self, projection: Floats, patches: int, dimensions: int) -> None:
        super().__init__()
        self.projection, channels = nn.Buffer(torch.tensor(projection)), projection.shape[1]
        self.embed, self.position = nn.Linear(channels + 1, WIDTH), nn.Parameter(torch.zeros(patches, WIDTH))
        self.blocks = nn.ModuleList(_Block() for _ in range(BLOCKS))
        self.direct, self.change = (nn.Linear(inputs, dimensions) for inputs in (channels, WIDTH))
        self.shown = nn.Linear(WIDTH, 1)
        # It starts as an untrained model, to which every patch is as likely as any other.
        for parameter in (*self.direct.parameters(), *self.change.parameters(), *self.shown.parameters()):
            nn.init.zeros_(parameter)

    def forward(
        self, patches: torch.Tensor, descriptors: torch.Tensor, in_box: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        better, logits = self.decode(patches @ self.projection[:-1] + self.projection[-1], descriptors, in_box)
        return better, logits.sigmoid()

    def decode(
        self, reduced: torch.Tensor, descriptors: torch.Tensor, in_box: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Unit descriptors, and the logits that each patch shows the object."""
        tokens = functional.gelu(self.embed(torch.cat([reduced, in_box[..., None]], 2))) + self.position
        for block in self.blocks:
            tokens = block(tokens, in_box[..., None])
        better = descriptors + GAIN * (self.change(tokens) + self.direct(reduced))
        return functional.normalize(better, dim=2), self.shown(tokens)[..., 0]

    def loss(self, *batch: torch.Tensor) -> torch.Tensor:
        reduced, descriptors, in_box, targets, shown = batch
        better, logits = self.decode(reduced, descriptors, in_box)
        unlike = (in_box * shown * (1 - (better * targets).sum(2))).sum() / ((in_box * shown).sum() + 1)
        # A patch that is half the object's is as good a match as any.
        mistaken = functional.binary_cross_entropy_with_logits(logits, (2 * shown).clamp(max=1), reduction="none")
        return unlike + SHOWN_WEIGHT * (in_box * mistaken).sum() / (in_box.sum() + 1)

    def exported(self) -> bytes:
        count, channels, dimensions = len(self.position), len(self.projection) - 1, self.change.out_features
        shapes = {PATCHES: (count, channels), DESCRIPTORS: (count, dimensions), IN_BOX: (count,)}
        with exporting("a decoder"):
            examples = {name: torch.ones(1, *shape) for name, shape in shapes.items()}
            return to_onnx(self.cpu().eval(), examples, ["better", "shown"], {}).SerializeToString()
