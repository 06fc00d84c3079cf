"""A head: what one class of object adds to the shared backbone. It reads the last feature map."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from features.reduction import VIEW_WIDTH
from predict.estimate.posterior import BINS

WIDTH = 320
PATCH_WIDTH, MAP_WIDTH = 12, 96
FINE_MAP = 32
# The bins' scores are sums of this many waves, so that what is learnt for one bin helps its neighbours.
HARMONICS = 20
BOX_GAIN = 0.2  # edges move little, so that their layer can learn at the others' rate


@dataclass(frozen=True)
class Targets:
    """What a head tells besides the viewpoint, the box and whether there is an object."""

    keypoints: Sequence[str] = ()
    classes: Sequence[str] = ()
    size: bool = False  # as the logarithms of metres


class Head(nn.Module):
    waves: torch.Tensor
    whole_crop: torch.Tensor

    def __init__(self, channels: int, side: int, targets: Targets) -> None:
        super().__init__()
        self.normalise = nn.LayerNorm(channels)
        # For each patch: whether it shows the object, and its guess at the azimuth's cosine and sine.
        self.patches = nn.Linear(channels, 3)
        self.position = nn.Parameter(torch.zeros(side * side, WIDTH))
        self.aspect = nn.Linear(1, WIDTH)
        self.parts, self.layout = nn.Linear(channels, WIDTH), nn.Linear(channels, PATCH_WIDTH)
        self.mix = nn.Sequential(nn.Linear(2 * WIDTH + side * side * PATCH_WIDTH, WIDTH), nn.GELU())
        self.embed = nn.Linear(WIDTH, VIEW_WIDTH)
        self.angles, self.tilt = nn.Linear(VIEW_WIDTH, 4 * HARMONICS), nn.Linear(WIDTH, 2 * HARMONICS)
        self.presence = nn.Linear(channels + WIDTH, 1)
        self.box = nn.Linear(2 * WIDTH, 4)
        self.classes = _perceptron(channels + WIDTH, len(targets.classes)) if targets.classes else None
        self.size = _perceptron(channels + WIDTH, 3) if targets.size else None
        self.maps = KeypointMaps(channels, side, len(targets.keypoints)) if targets.keypoints else None
        orders = torch.arange(1, HARMONICS + 1)[:, None]
        phases = orders * torch.arange(BINS) * 2 * torch.pi / BINS
        self.register_buffer("waves", torch.cat([phases.cos(), phases.sin()]), persistent=False)
        self.register_buffer("whole_crop", torch.tensor([0.0, 0.0, 1.0, 1.0]), persistent=False)
        for layer in (self.angles, self.tilt, self.box):
            nn.init.normal_(layer.weight, std=0.005)
            nn.init.zeros_(layer.bias)

    def forward(self, grid: torch.Tensor, aspects: torch.Tensor) -> dict[str, torch.Tensor]:
        """Logits, from an (N, C, side, side) map and the (N,) boxes' widths over heights."""
        tokens = self.normalise(grid.flatten(2).transpose(1, 2))
        patch_logits = self.patches(tokens)
        on_object = patch_logits[..., :1].sigmoid()
        shape = self.aspect(aspects.log().clamp(-2, 2)[:, None])
        parts = functional.gelu(self.parts(tokens) + self.position + shape[:, None])
        pooled = (parts * on_object).sum(1) / (on_object.sum(1) + 1)
        hidden = self.mix(torch.cat([pooled, shape, (self.layout(tokens) * on_object).flatten(1)], 1))
        embedding = self.embed(hidden)
        weights = torch.cat([self.angles(embedding), self.tilt(hidden)], 1).unflatten(1, (3, -1))
        # Half precision would put steps in the distributions.
        with torch.autocast(grid.device.type, enabled=False):
            angles = weights.float() @ self.waves
        presence = self.presence(torch.cat([tokens.mean(1), hidden], 1)).squeeze(1)
        # The angles need only the first half. The second lets the bank tell one body from another.
        halves = [functional.normalize(half.float()) for half in (embedding, (tokens * on_object).sum(1))]
        outputs = {"embedding": torch.cat(halves, 1), "angles": angles, "presence": presence}
        outputs["box"] = self.box(torch.cat([pooled, hidden], 1)).float() * BOX_GAIN + self.whole_crop
        body = torch.cat([halves[1] * tokens.shape[2] ** 0.5, hidden.float()], 1)
        outputs |= {name: layer(body) for name in ("classes", "size") if (layer := getattr(self, name))}
        return outputs | {"patch_logits": patch_logits} | (self.maps(tokens, hidden) if self.maps else {})


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, MAP_WIDTH), nn.GELU(), nn.Linear(MAP_WIDTH, outputs))


class KeypointMaps(nn.Module):
    """A coarse map that sees the whole object, and a fine one that sees a patch at a time."""

    def __init__(self, channels: int, side: int, keypoints: int) -> None:
        super().__init__()
        self.side, self.zoom = side, max(FINE_MAP // side, 1)
        self.local, self.whole = nn.Linear(channels, MAP_WIDTH), nn.Linear(WIDTH, MAP_WIDTH)
        self.position = nn.Parameter(torch.zeros(side * side, MAP_WIDTH))
        self.coarse = nn.Conv2d(MAP_WIDTH, keypoints, 3, padding=1)
        self.fine = nn.Sequential(
            nn.Linear(channels, 2 * MAP_WIDTH), nn.GELU(), nn.Linear(2 * MAP_WIDTH, keypoints * self.zoom**2)
        )
        self.visible = nn.Linear(WIDTH + MAP_WIDTH, keypoints)

    def forward(self, tokens: torch.Tensor, hidden: torch.Tensor) -> dict[str, torch.Tensor]:
        context = functional.gelu(self.local(tokens) + self.position + self.whole(hidden)[:, None])
        fine = self.fine(tokens.flatten(0, 1)).unflatten(0, tokens.shape[:2])  # as rows, the export loads faster
        return {
            "coarse": self.coarse(self._as_map(context)),
            "fine": functional.pixel_shuffle(self._as_map(fine), self.zoom),
            "visible": self.visible(torch.cat([hidden, context.amax(1)], 1)),
        }

    def _as_map(self, tokens: torch.Tensor) -> torch.Tensor:
        return tokens.transpose(1, 2).unflatten(2, (self.side, self.side))
