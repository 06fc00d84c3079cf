"""Scores on CAD models that are held out from training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import default_collate

from features.calibration import Trial
from features.device import Device
from features.synthesis.samples import Sample
from features.training.network import Network
from predict.encoder import Features
from predict.estimate.head import HeadEstimator
from predict.estimate.posterior import TOLERANCE
from predict.exact import fitting
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.boxes import overlaps
from viewpoint.running.parallel import batched

CHANCE = 100 * TOLERANCE / 180  # the percentage of guesses that are right
# A box is loose if it fills less of its crop than the first. It is found if the head's overlaps it by the second,
# from where further looks close in.
LOOSE_SHARE, FOUND_OVERLAP = 0.6, 0.5


@dataclass(frozen=True)
class Validation:
    """On synthetic images as hard as those trained on."""

    azimuth: float  # the median error, in degrees
    right: float  # the percentage within the tolerance
    elevation: float

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Validation":
        pairs = [
            ((posterior.azimuth, posterior.elevation), sample.angles[:2])
            for sample, posterior in trials
            if sample.present
        ]
        azimuth, elevation = angle_error(*zip(*pairs, strict=True)).T
        return cls(float(np.median(azimuth)), float(100 * np.mean(azimuth <= TOLERANCE)), float(np.median(elevation)))

    @property
    def is_near_chance(self) -> bool:
        return self.right < 2 * CHANCE

    def __str__(self) -> str:
        return (
            f"median azimuth error {self.azimuth:.1f}°, {self.right:.1f}% within {TOLERANCE}°, "
            f"median elevation error {self.elevation:.1f}°"
        )


@dataclass(frozen=True)
class ExactValidation:
    right: float  # the percentage of synthetic photos whose rotation is within the tolerance

    def __str__(self) -> str:
        return f"{self.right:.0f}% within {fitting.TOLERANCE}°"


def validate(network: Network, device: Device, samples: Sequence[Sample], head: int) -> Validation:
    posteriors = map(HeadEstimator(network.bin_widths), _outputs(network, device, samples, head))
    return Validation.of(list(zip(samples, posteriors, strict=True)))


def finds_boxes(network: Network, device: Device, samples: Sequence[Sample], head: int) -> bool:
    """Whether it finds most of the objects that have a margin round them."""
    loose = [sample for sample in samples if np.prod(sample.box[2:] - sample.box[:2]) < LOOSE_SHARE]
    told = zip(loose, _outputs(network, device, loose, head), strict=True)
    return (
        sum(overlaps(sample.box, features["box"]).item() > FOUND_OVERLAP for sample, features in told) > len(loose) / 2
    )


def _outputs(network: Network, device: Device, samples: Sequence[Sample], head: int) -> Iterator[Features]:
    for batch in batched(samples, 32):
        crops, aspects = default_collate([(sample.crop, np.float32(sample.aspect)) for sample in batch])
        with torch.inference_mode(), device.mixed_precision():
            outputs = network(crops.to(device.target), aspects.to(device.target))
        for row in range(len(batch)):
            yield {name: outputs[name][row, head].cpu().numpy() for name in outputs}
