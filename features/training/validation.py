"""Scores on CAD models that are held out from training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from features.calibration import Trial
from features.device import Device
from features.synthesis.samples import Sample
from features.training.network import Network
from predict.estimate.head import HeadEstimator
from predict.estimate.posterior import TOLERANCE
from predict.model import BIN_WIDTHS
from viewpoint.geometry.angles import angle_error


@dataclass(frozen=True)
class Validation:
    """On made-up photos as hard as those trained on."""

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

    def __str__(self) -> str:
        return (
            f"median azimuth error {self.azimuth:.1f}°, {self.right:.1f}% within {TOLERANCE}°, "
            f"median elevation error {self.elevation:.1f}°"
        )


def validate(network: Network, device: Device, samples: Sequence[Sample], category: int) -> Validation:
    posteriors = []
    for start in range(0, len(samples), 32):
        batch = samples[start : start + 32]
        crops, aspects = np.stack([own.crop for own in batch]), np.array([own.aspect for own in batch], np.float32)
        with torch.inference_mode(), device.mixed_precision():
            outputs = network(*(torch.from_numpy(values).to(device.target) for values in (crops, aspects)))
        angles, presence = (outputs[name][:, category].cpu().numpy() for name in ("angles", "presence"))
        posteriors += [
            HeadEstimator(BIN_WIDTHS)({"angles": a, "presence": p}) for a, p in zip(angles, presence, strict=True)
        ]
    return Validation.of(list(zip(samples, posteriors, strict=True)))
