"""Finding exact objects: patches vote for boxes, and a box counts once the object's mesh has been fitted in it."""

import math
from collections.abc import Collection

import numpy as np

from predict.detect.candidates import PICTURE, distinct, resized
from predict.detect.voting import PART, elect
from predict.exact.pipeline import ExactPipeline
from predict.exact.prediction import ExactPrediction
from predict.exact.templates import PATCH
from predict.model import Model
from predict.pipeline import SMALLEST_FOUND, TIGHT
from predict.prediction import Status
from predict.runtime import Sessions
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import intersections, overlaps
from viewpoint.geometry.frame import Detection, Frame

# A picture is searched at so many pixels, and then so many times smaller, for boxes from so many of the first's pixels.
PIXELS, COARSER, SMALLEST_COARSE, MOST_PATCHES = 340_000, 2.4, 170, 256
# An object's boxes are tried, likeliest first, until so many in a row have come to nothing.
MOST_MISSES = 2
LEAST_SCORE, SAME_OBJECT = 0.1, 0.5
MOST_LOOKS = 2  # a fit gives a better box, and that a better fit


class ExactDetector:
    """Safe to share between threads. A `fine` one finds objects half the size."""

    def __init__(self, model: Model, classes: Collection[str], least_score: float | None, fine: bool) -> None:
        """It looks for `classes`, among the model's objects. A score is the confidence of a fitted pose."""
        self._sessions, self._pipeline = Sessions(model.detector(), f"{model}: its detector"), ExactPipeline(model)
        self._columns = {name: column for column, name in enumerate(model.detector_classes) if name in classes}
        self._least_score, self._pixels = least_score or LEAST_SCORE, PIXELS * (4 if fine else 1)

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        """The boxes of whole objects, with their hidden parts, likeliest first."""
        found = [one for votes in self.propose(frame, threads) for one in self._verified(frame, votes, threads)]
        boxes, scores = np.reshape([one.box for one in found], (-1, 4)), np.array([one.score for one in found])
        return distinct(frame, boxes, scores, [one.category for one in found], TIGHT)

    def propose(self, frame: Frame, threads: int = 1) -> list[list[Detection]]:
        """Each object's boxes of the parts that show, likeliest first. Most are false."""
        scale = math.sqrt(self._pixels / math.prod(frame.size))
        fine, coarse = self._search(frame, scale, threads), self._search(frame, scale / COARSER, threads)
        is_large = (coarse[0][:, 2:] - coarse[0][:, :2]).max(axis=1) * scale >= SMALLEST_COARSE
        boxes, probabilities, likenesses = (
            np.r_[some, more[is_large]] for some, more in zip(fine, coarse, strict=True)
        )
        proposals = []
        for name, column in self._columns.items():
            votes = elect(boxes, probabilities[:, column], likenesses[:, column])
            proposals.append([Detection(box, name, vote) for vote, box in sorted(votes, reverse=True)])
        return proposals

    def _search(self, frame: Frame, scale: float, threads: int) -> list[Floats]:
        size = [min(max(round(side * scale / PATCH), 2), MOST_PATCHES) * PATCH for side in frame.size]
        boxes, *others = self._sessions(threads).run(None, {PICTURE: resized(frame, size)})
        return [(boxes * np.tile(np.divide(frame.size, size), 2)).clip(0, frame.size * 2), *others]

    def _verified(self, frame: Frame, proposals: list[Detection], threads: int) -> list[Detection]:
        found, misses = list[Detection](), 0
        for proposal in proposals:
            assert proposal.box
            boxes = [one.box or () for one in found]
            if (intersections(proposal.box, boxes) > PART * proposal.box.area).any():
                continue
            one = self._fitted(frame, proposal, threads)
            if one and not (overlaps(one.box or (), boxes) > SAME_OBJECT).any():
                found, misses = [*found, one], 0
            elif (misses := misses + 1) == MOST_MISSES:
                break
        return found

    def _fitted(self, frame: Frame, detection: Detection, threads: int) -> Detection | None:
        for _ in range(MOST_LOOKS):
            [view] = self._pipeline([self._pipeline.crop(frame, detection)], threads)
            assert isinstance(view, ExactPrediction)
            if min(view.mesh_box.width, view.mesh_box.height) < SMALLEST_FOUND:
                return None
            detection = Detection(view.mesh_box, detection.category, view.confidence)
            if view.status is not Status.OK or overlaps(view.mesh_box, view.box).item() > TIGHT:
                break
        return detection if view.confidence >= self._least_score else None
