"""Choose among proposed orientations by asking a model what it sees in a few probe renders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from PIL import Image

from predict.estimate.posterior import DEGREES
from predict.model import SHIPPED_MODEL, Model
from predict.pipeline import Pipeline
from render.orientation import Orientation
from render.settings import OWN_AXES, VEHICLES
from viewpoint.geometry.angles import angle_error, viewpoint_to_rotation
from viewpoint.geometry.boxes import Box

ELEVATION = 12.0
# Azimuths of the probes. A quarter turn maps each set to itself, so proposals with one up axis share their views.
FIRST_LOOK, SECOND_LOOK = np.arange(22.5, 360, 90), np.arange(22.5, 360, 45)
AZIMUTH_TOLERANCE, LEVEL_TOLERANCE = 22, 18
# Scores are the mean probability of the expected viewpoint. Below the first, it is some other kind of object.
RECOGNISED, CONVINCING = 0.45, 0.6
# How many times the runner-up's odds the best's must be, with no score taken as surer than CERTAIN.
LEAD, OWN_AXES_LEAD, CERTAIN = 7, 2, 0.95
# A frozen model sees an object in any pose, but an upright one is more like its bank: a score falls by e for this gap.
LIKENESS_STEP = 0.03

# The mean probability of the expected viewpoints, and the mean similarity to a frozen model's bank.
Verdict = tuple[float, float]
# Given how the model is lit, how it is supposed to stand, and an azimuth.
Probe = Callable[[Orientation, Orientation, float], tuple[Image.Image, Box]]


class Basis(StrEnum):
    STATED = "stated"
    RECOGNISED = "recognised"
    ASSUMED = "assumed"  # the file's own axes, as the user asked
    UNRECOGNISED = "unrecognised"  # the file's own axes, for want of better
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class Decision:
    orientation: Orientation
    basis: Basis
    score: float | None = None


def recogniser_path(orient_with: str) -> Path | None:
    return {OWN_AXES: None, VEHICLES: SHIPPED_MODEL}.get(orient_with.lower(), Path(orient_with).absolute())


def check_recogniser(path: Path) -> None:
    Pipeline(Model(path)).categories.of("")


def recognise(model: Path, proposals: Sequence[Orientation], probe: Probe) -> Decision:
    judge = _Judge(Pipeline(Model(model)), probe)
    verdicts = {own: judge.verdict(Orientation(), own, FIRST_LOOK) for own in proposals}
    best = max(scores := _scores(verdicts), key=scores.__getitem__)
    # Look again, with the light from above, at what the first look cannot tell apart as well.
    lit = Orientation() if best.up == "Z" else best
    scores = _scores(verdicts | {own: judge.verdict(lit, own, SECOND_LOOK) for own in proposals if own.up == best.up})
    best, runner_up = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best] < RECOGNISED and model == SHIPPED_MODEL:
        return Decision(Orientation(), Basis.UNRECOGNISED, round(scores[best], 2))
    least, lead = (RECOGNISED, OWN_AXES_LEAD) if best == Orientation() else (CONVINCING, LEAD)
    sure = scores[best] >= least and _odds(scores[best]) >= lead * _odds(scores[runner_up])
    return Decision(best, Basis.RECOGNISED if sure else Basis.DOUBTFUL, round(scores[best], 2))


def _scores(verdicts: dict[Orientation, Verdict]) -> dict[Orientation, float]:
    best = max(likeness for _, likeness in verdicts.values())
    return {
        own: float(share * np.exp((likeness - best) / LIKENESS_STEP)) for own, (share, likeness) in verdicts.items()
    }


def _odds(score: float) -> float:
    return 1 / (1 - min(score, CERTAIN)) - 1


class _Judge:
    def __init__(self, pipeline: Pipeline, probe: Probe) -> None:
        self._pipeline, self._probe = pipeline, probe
        self._seen: dict[tuple[Orientation, bytes], tuple[np.ndarray, float]] = {}

    def verdict(self, lit: Orientation, supposed: Orientation, azimuths: np.ndarray) -> Verdict:
        near = angle_error(DEGREES, azimuths[:, None]) <= AZIMUTH_TOLERANCE
        shares, likenesses = zip(*(self._see(lit, supposed, azimuth) for azimuth in azimuths), strict=True)
        return float(np.mean(np.sum(shares * near, axis=1))), float(np.mean(likenesses))

    def _see(self, lit: Orientation, supposed: Orientation, azimuth: float) -> tuple[np.ndarray, float]:
        """The probability of an upright object at each azimuth, and the likeness. Proposals share views."""
        key = lit, np.rint(1000 * viewpoint_to_rotation(azimuth, ELEVATION) @ supposed.matrix).astype(int).tobytes()
        if key not in self._seen:
            pipeline, (picture, box) = self._pipeline, self._probe(lit, supposed, azimuth)
            features = pipeline.encoder([pipeline.model.description.crop(picture, box)], [box.width / box.height])
            [(posterior, _)] = pipeline.estimate(features, pipeline.categories.of(""))
            level = max(abs(posterior.elevation - ELEVATION), abs(posterior.tilt or 0)) <= LEVEL_TOLERANCE
            presence, _ = pipeline.model.calibration.probabilities(posterior)
            self._seen[key] = (
                posterior.distribution * presence * level,
                posterior.objectness if posterior.tilt is None else 0,
            )
        return self._seen[key]
