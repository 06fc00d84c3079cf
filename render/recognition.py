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
FIRST_PASS, SECOND_PASS = np.arange(22.5, 360, 90), np.arange(22.5, 360, 45)
AZIMUTH_TOLERANCE, LEVEL_TOLERANCE = 22, 18
# Scores are the mean probability of the expected viewpoint. Below the first, it is some other kind of object.
RECOGNISED, CONVINCING = 0.45, 0.6
# How many times the runner-up's odds the best's must be, with no score taken as surer than CERTAIN.
LEAD, OWN_AXES_LEAD, CERTAIN = 7, 2, 0.95
# A frozen model sees an object in any pose, but an upright one is more like its bank: a score falls by e for this gap.
SIMILARITY_STEP = 0.03

# The mean probability of the expected viewpoints, and the mean similarity to a frozen model's bank.
Evidence = tuple[float, float]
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
    recogniser = _Recogniser(Pipeline(Model(model)), probe)
    evidence = {proposal: recogniser.evidence(Orientation(), proposal, FIRST_PASS) for proposal in proposals}
    scores = _scores(evidence)
    best = max(scores, key=scores.__getitem__)
    # Look again, with the light from above, at what the first pass cannot tell apart as well.
    lit = Orientation() if best.up == "Z" else best
    rivals = [proposal for proposal in proposals if proposal.up == best.up]
    scores = _scores(evidence | {rival: recogniser.evidence(lit, rival, SECOND_PASS) for rival in rivals})
    best, runner_up = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best] < RECOGNISED and model == SHIPPED_MODEL:
        return Decision(Orientation(), Basis.UNRECOGNISED, round(scores[best], 2))
    least, lead = (RECOGNISED, OWN_AXES_LEAD) if best == Orientation() else (CONVINCING, LEAD)
    sure = scores[best] >= least and _odds(scores[best]) >= lead * _odds(scores[runner_up])
    return Decision(best, Basis.RECOGNISED if sure else Basis.DOUBTFUL, round(scores[best], 2))


def is_vehicle(decision: Decision, decided_by: Path | None, probe: Probe) -> bool:
    """Whether the shipped model takes it for one as it stands."""
    if decided_by == SHIPPED_MODEL and decision.basis is not Basis.STATED:
        return decision.basis is not Basis.UNRECOGNISED
    recogniser = _Recogniser(Pipeline(Model(SHIPPED_MODEL)), probe)
    return recogniser.evidence(decision.orientation, decision.orientation, FIRST_PASS)[0] >= RECOGNISED


def _scores(evidence: dict[Orientation, Evidence]) -> dict[Orientation, float]:
    best = max(similarity for _, similarity in evidence.values())
    return {
        proposal: float(probability * np.exp((similarity - best) / SIMILARITY_STEP))
        for proposal, (probability, similarity) in evidence.items()
    }


def _odds(score: float) -> float:
    return 1 / (1 - min(score, CERTAIN)) - 1


class _Recogniser:
    def __init__(self, pipeline: Pipeline, probe: Probe) -> None:
        self._pipeline, self._probe = pipeline, probe
        self._seen: dict[tuple[Orientation, bytes], tuple[np.ndarray, float]] = {}

    def evidence(self, lit: Orientation, supposed: Orientation, azimuths: np.ndarray) -> Evidence:
        near = angle_error(DEGREES, azimuths[:, None]) <= AZIMUTH_TOLERANCE
        shares, similarities = zip(*(self._see(lit, supposed, azimuth) for azimuth in azimuths), strict=True)
        return float(np.mean(np.sum(shares * near, axis=1))), float(np.mean(similarities))

    def _see(self, lit: Orientation, supposed: Orientation, azimuth: float) -> tuple[np.ndarray, float]:
        """The probability of an upright object at each azimuth, and the similarity. Proposals share views."""
        key = lit, np.rint(1000 * viewpoint_to_rotation(azimuth, ELEVATION) @ supposed.matrix).astype(int).tobytes()
        if key not in self._seen:
            pipeline, (picture, box) = self._pipeline, self._probe(lit, supposed, azimuth)
            features = pipeline.encoder([pipeline.model.description.crop(picture, box)], [box.width / box.height])
            [(posterior, similarities)] = pipeline.estimate(features, pipeline.categories.of(""))
            level = max(abs(posterior.elevation - ELEVATION), abs(posterior.tilt or 0)) <= LEVEL_TOLERANCE
            presence, _ = pipeline.model.calibration.probabilities(posterior)
            description = pipeline.model.description
            rejects_overturned = description.heads and all(cad.spec.upright for cad in description.cads)
            similarity = 0 if rejects_overturned else float(similarities.max())
            self._seen[key] = posterior.distribution * presence * level, similarity
        return self._seen[key]
