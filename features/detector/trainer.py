"""How a detector learns, without its backbone forgetting real photos."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from torch import nn

from features.detector.augment import Batch, augmented
from features.detector.loss import detection_loss
from features.detector.network import STRIDES, Network
from features.detector.scenes import Scenes
from features.device import Device
from features.training.optimisation import Optimisation
from features.training.settings import TrainingSettings
from features.training.store import redrawn
from viewpoint.running.terminal import log

BATCH_SIZES = {"cpu": 8, "cuda": 64}
# Peak learning rates for a batch of 64: of the new layers, and of the backbone's first and last learning layers.
HEAD_RATE, BACKBONE_RATES = 2e-3, (1e-4, 2e-4)
FROZEN_SHARE = 0.15  # of the backbone's layers, from its first
# Shares of the budget. The new layers learn alone first, so that their first mistakes do not damage the backbone.
HEADS_ALONE, WARM_UP, LAST_SHARE_OF_RATE = 0.03, 0.05, 0.1
# The backbone's deeper maps are held to those of its pretrained self, which knows what real objects look like.
# It cannot forget much in the first samples, which may be all that a CPU has time for.
ANCHOR_WEIGHT, UNANCHORED_SAMPLES = 1.0, 20_000
# What is exported is an average of the weights over about the last eighth of the steps.
AVERAGED_PARTS = 8


class Trainer(Optimisation):
    def __init__(self, network: Network, device: Device, settings: TrainingSettings, checkpoint: Path) -> None:
        self.network = network.to(device.target).to(memory_format=torch.channels_last).train()
        self.average, self._anchor = deepcopy(network).eval(), deepcopy(network.backbone).requires_grad_(False)
        self._batch_size, self._mirror = BATCH_SIZES[device.target.type], False
        self._losses = torch.zeros(2, device=device.target)
        layers = list(network.backbone.requires_grad_(False).parameters())
        self._upper = layers[round(len(layers) * FROZEN_SHARE) :]
        groups: list[dict[str, Any]] = [{"params": [p for p in network.parameters() if p.requires_grad]}]
        groups += [{"params": self._upper[: len(self._upper) // 2]}, {"params": self._upper[len(self._upper) // 2 :]}]
        self._pairs = _floats(self.average), _floats(network)
        super().__init__(
            nn.ModuleDict({"last": network, "average": self.average}), groups, device, settings, checkpoint
        )

    def train(self, scenes: Scenes) -> None:
        self._mirror = all(renders[0].spec.mirror_symmetric for renders in scenes.renders.by_class)
        batches = self._load(scenes, self._batch_size)
        self._run(redrawn(batches, self.device.target) if self.device.is_gpu else batches, self._report)

    def step(self, pictures: torch.Tensor, boxes: torch.Tensor, categories: torch.Tensor, shown: torch.Tensor) -> None:
        self._schedule()
        batch = augmented(pictures, boxes, categories, shown, self._mirror)
        self._descend(len(pictures), lambda part: self._loss(Batch._make(column[part] for column in batch)))
        with torch.no_grad():
            torch._foreach_lerp_(*self._pairs, AVERAGED_PARTS / (self.samples / len(pictures) + AVERAGED_PARTS - 1))

    def _loss(self, batch: Batch) -> torch.Tensor:
        pictures = self.network.standardised(batch.pictures).contiguous(memory_format=torch.channels_last)
        with self.device.mixed_precision():
            cells = self.network.cells(maps := self.network.backbone(pictures))
            anchors = self._anchor(pictures) if self.samples >= UNANCHORED_SAMPLES else maps
        loss = detection_loss(cells, batch)
        drift = torch.stack(
            [1 - torch.cosine_similarity(maps[n].float(), anchors[n].float()).mean() for n in range(1, len(STRIDES))]
        ).sum()
        self._losses.lerp_(torch.stack([loss, drift]).detach().nan_to_num(), 0.02)
        return loss + ANCHOR_WEIGHT * drift

    def _schedule(self) -> None:
        decay = (1 - (1 - LAST_SHARE_OF_RATE) * self.progress) * (self._batch_size / BATCH_SIZES["cuda"]) ** 0.25
        thaw = min(max(self.progress - HEADS_ALONE, 0) / WARM_UP, 1)
        rates = (
            HEAD_RATE * min((self.samples / self._batch_size + 1) / 20, 1),
            *(rate * thaw for rate in BACKBONE_RATES),
        )
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * decay
        for layer in self._upper:
            layer.requires_grad_(thaw > 0)

    def _report(self) -> None:
        log.info(
            "After %s samples, the loss is %.3f, and the backbone's drift %.3f", f"{self.samples:,}", *self._losses
        )


def _floats(network: nn.Module) -> list[torch.Tensor]:
    return [values for values in network.state_dict().values() if values.is_floating_point()]
