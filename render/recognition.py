"""Choose among proposed orientations by asking a model what it sees in a few probe renders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from PIL import Image

from predict.belief import DEGREES
from predict.predictor import SHIPPED_MODEL, Predictor
from render.orientation import Orientation
from render.settings import OWN_AXES, VEHICLES
from viewpoint.angles import angle_error, viewpoint_to_rotation
from viewpoint.boxes import Box

ELEVATION = 12.0
# No mirror image of these is one of them, so a model that is upside down cannot pass.
FIRST_LOOK, SECOND_LOOK = np.arange(22.5, 360, 90), np.arange(22.5, 360, 45)
AZIMUTH_TOLERANCE, LEVEL_TOLERANCE = 22, 18
# Scores are the mean probability of the expected viewpoint. Below the first, it is some other kind of object.
RECOGNISED, CONVINCING = 0.45, 0.6
# How many times the runner-up's odds the best's must be, with no score taken as surer than CERTAIN.
LEAD, OWN_AXES_LEAD, CERTAIN = 7, 2, 0.95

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
    Predictor.load(path)


def recognise(model: Path, proposals: Sequence[Orientation], probe: Probe) -> Decision:
    judge = _Judge(Predictor.load(model), probe)
    scores = {own: judge.score(Orientation(), own, FIRST_LOOK) for own in proposals}
    best = max(scores, key=scores.__getitem__)
    # Look again, with the light from above, at what the first look cannot tell apart as well.
    lit = Orientation() if best.up == "Z" else best
    scores |= {own: judge.score(lit, own, SECOND_LOOK) for own in proposals if own.up == best.up}
    best, runner_up = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best] < RECOGNISED and model == SHIPPED_MODEL:
        return Decision(Orientation(), Basis.UNRECOGNISED, round(scores[best], 2))
    least, lead = (RECOGNISED, OWN_AXES_LEAD) if best == Orientation() else (CONVINCING, LEAD)
    sure = scores[best] >= least and _odds(scores[best]) >= lead * _odds(scores[runner_up])
    return Decision(best, Basis.RECOGNISED if sure else Basis.DOUBTFUL, round(scores[best], 2))


def _odds(score: float) -> float:
    return 1 / (1 - min(score, CERTAIN)) - 1


class _Judge:
    def __init__(self, predictor: Predictor, probe: Probe) -> None:
        self._predictor, self._probe = predictor, probe
        self._seen: dict[tuple[Orientation, bytes], np.ndarray] = {}

    def score(self, lit: Orientation, supposed: Orientation, azimuths: np.ndarray) -> float:
        near = angle_error(DEGREES, azimuths[:, None]) <= AZIMUTH_TOLERANCE
        return float(np.mean(np.sum([self._see(lit, supposed, azimuth) for azimuth in azimuths] * near, axis=1)))

    def _see(self, lit: Orientation, supposed: Orientation, azimuth: float) -> np.ndarray:
        """The probability of an upright object at each azimuth. Proposals with one up axis share their views."""
        key = lit, np.rint(1000 * viewpoint_to_rotation(azimuth, ELEVATION) @ supposed.matrix).astype(int).tobytes()
        if key not in self._seen:
            predictor, (picture, box) = self._predictor, self._probe(lit, supposed, azimuth)
            outputs = predictor.encoder(1)(predictor.model.description.crop(picture, box), box.width / box.height)
            belief = predictor.believe(outputs, predictor.similarities([outputs])[0])
            level = max(abs(belief.elevation - ELEVATION), abs(belief.tilt or 0)) <= LEVEL_TOLERANCE
            self._seen[key] = belief.distribution * predictor.model.calibration.probabilities(belief)[0] * level
        return self._seen[key]
