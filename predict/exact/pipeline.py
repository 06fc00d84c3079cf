"""The stages for a model of exact objects."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from predict.categories import Category
from predict.crop import Roi, cut_square
from predict.estimate.posterior import BINS, blurred
from predict.estimate.search import Match, best_rows
from predict.exact.fitting import TOLERANCE, Fit
from predict.exact.matching import Matches
from predict.exact.objects import ExactObject, probabilities
from predict.exact.prediction import ExactPrediction
from predict.exact.solver import Placement
from predict.exact.templates import patches_of
from predict.model import Model
from predict.pipeline import SMALLEST_FOUND, TIGHT, Estimate, Pipeline
from predict.prediction import Prediction, Status
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats, rotation_angle
from viewpoint.geometry.boxes import Box, intersections, overlaps
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.geometry.pose import Pose

# Where a box names no object, so many are fitted to it: those whose templates it is most like.
SHORTLIST = 2
# With no camera, the object is taken to lie straight ahead, and at least so many of its box's diagonals away.
ASSUMED_DISTANCE = 3
FARTHEST_TEMPLATE = 30  # degrees; an answer that is no nearer to one lies beyond the rendered elevations
AZIMUTH_SPREAD = 4
# A perfect fit proves little if another side fits as well. Scores overstate their odds, which are raised to this.
RIVAL_POWER = 0.5
KEPT_SIDE = 1500  # pixels, at least, of a frame that may get a second look
SAME_OBJECT = 0.5  # the share of its box that the object of a second look must cover, as that could be a neighbour


class _Answer(NamedTuple):
    presence: float
    confidence: float
    category: Category
    fit: Fit
    template_scores: Floats


class ExactPipeline(Pipeline):
    estimators = ("patches",)

    def __init__(
        self, model: Model, refine: bool | None = None, category: str | None = None, device: str = "cpu"
    ) -> None:
        super().__init__(model, refine, category, device)
        if not self.refine:
            raise SvpError(f"{model.path}: the poses of exact objects are always refined; leave out --nearest")
        numbers = {category: model.description.categories.index(category.name) for category in self.categories}
        self._objects = {category: ExactObject.read(model, cad, category.rows) for category, cad in numbers.items()}
        self._calibrations = {
            category: model.array(f"templates/{cad}/calibration") for category, cad in numbers.items()
        }

    def crop(self, frame: Frame, detection: Detection) -> Roi:
        self.categories.of(detection.category)
        box = frame.checked_box(detection.box)
        focal = max(*frame.size, ASSUMED_DISTANCE * math.hypot(box.width, box.height))
        camera = frame.camera or Camera(focal, focal, *box.centre)
        roi = cut_square(replace(frame, camera=camera), detection, self.model.description.crop)
        whole = replace(frame, camera=camera).reduced(max(frame.picture.size) / KEPT_SIDE)
        return replace(roi, camera_is_assumed=frame.camera is None, whole=whole)

    def __call__(
        self, rois: Sequence[Roi], threads: int = 1, top: int = 1, keypoints: bool = False
    ) -> list[Prediction]:
        if isinstance(self.model.bank, np.memmap):
            self.model.check_unchanged()
        views = self._look(rois, threads, top)
        wider = {row: roi for row, view in enumerate(views) if (roi := self._round_mesh(rois[row], view))}
        for row, view in zip(wider, self._look(list(wider.values()), threads, top), strict=True):
            is_same = intersections(view.mesh_box, rois[row].box).item() > SAME_OBJECT * rois[row].box.area
            if is_same and view.confidence > views[row].confidence:
                views[row] = replace(view, detection=views[row].detection)
        return list(views)

    def estimate(self, *_: object, **__: object) -> Iterator[Estimate]:
        raise SvpError(f"{self.model.path}: holds exact objects, of which `predict` tells the one that it sees")

    def _look(self, rois: Sequence[Roi], threads: int, top: int) -> list[ExactPrediction]:
        features = self.encoder([roi.pixels for roi in rois], [1] * len(rois), threads=threads)
        patches = (patches_of(crop, self.model.description.crop.size) for crop in features)
        return [
            self._prediction(roi, self._answer(roi, described), top)
            for roi, described in zip(rois, patches, strict=True)
        ]

    def _round_mesh(self, roi: Roi, view: ExactPrediction) -> Roi | None:
        """For a second look. A doubtful object is often partly hidden, and so was cropped unlike its templates."""
        box = view.mesh_box
        if view.status is not Status.UNCERTAIN or roi.whole is None or min(box.width, box.height) < SMALLEST_FOUND:
            return None
        if overlaps(box, roi.box).item() > TIGHT:  # the same crop again would only be a second throw of the dice
            return None
        wider = cut_square(roi.whole, Detection(box, view.category, view.confidence), self.model.description.crop)
        return replace(wider, camera_is_assumed=roi.camera_is_assumed)

    def _answer(self, roi: Roi, patches: Floats) -> _Answer:
        named = self.categories.of(roi.detection.category)
        shortlist: list[tuple[Category, Matches]] = []
        for category in [named] if named in self._objects else self._objects:
            shortlist.append((category, self._objects[category].match(roi, patches)))
            shortlist = sorted(shortlist, key=lambda entry: -entry[1].template_scores.max())[:SHORTLIST]
        answers = []
        for category, matches in shortlist:
            fit = self._objects[category].fit(roi, matches)
            presence, confidence = probabilities(self._calibrations[category], fit.evidence)
            answers.append(_Answer(presence, confidence, category, fit, matches.template_scores))
        best = max(answers, key=lambda answer: answer.presence)
        # Two objects that look alike cannot both be the one in the box.
        return best._replace(confidence=best.confidence / max(sum(answer.presence for answer in answers), 1))

    def _prediction(self, roi: Roi, answer: _Answer, top: int) -> ExactPrediction:
        assert roi.camera
        subject, guesses = self._objects[answer.category], answer.fit.guesses
        best = guesses[0].placement
        rivals = [guess for guess in guesses if subject.symmetries.angle(best.R, guess.placement.R) > TOLERANCE]
        poses = [_pose(subject, guess.placement).seen_by(roi.facing) for guess in (guesses[0], *rivals)]
        odds = np.exp([0, *(rival.score - guesses[0].score for rival in rivals)])
        azimuths = [round(pose.angles[0]) % BINS for pose in poses]
        distribution = blurred(np.bincount(azimuths, odds, BINS), AZIMUTH_SPREAD).clip(0)
        nearest = subject.symmetries.angle(subject.templates.rotations, best.R).min()
        pixels = roi.camera.pixels((subject.shape.hull @ best.R.T + best.t) @ roi.facing.T)
        return ExactPrediction(
            replace(poses[0], t=None) if roi.camera_is_assumed else poses[0],
            has_tilt=True,
            confidence=min(answer.confidence, 1 / float((odds**RIVAL_POWER).sum())),
            presence=answer.presence,
            elevation_at_edge=bool(nearest > FARTHEST_TEMPLATE),
            category=answer.category.name,
            detection=roi.detection,
            image_size=roi.image_size,
            neighbours=tuple(self._neighbours(answer, top)),
            distribution=distribution / distribution.sum(),
            camera=None if roi.camera_is_assumed else roi.camera,
            time=roi.time,
            fitted=(roi.camera, poses[0]),
            mesh_box=Box(*pixels.min(axis=0).tolist(), *pixels.max(axis=0).tolist()).clipped(*roi.image_size),
        )

    def _neighbours(self, answer: _Answer, count: int) -> Iterator[Match]:
        labels, starts = self.model.labels[answer.category.rows], self._objects[answer.category].templates.starts
        for template in best_rows(answer.template_scores, count):
            azimuth, elevation, cad, view = labels[starts[template]].tolist()
            similarity = float(answer.template_scores[template])
            yield Match(self.model.description.cads[cad].name, view, azimuth, elevation, similarity)


def _pose(subject: ExactObject, placement: Placement) -> Pose:
    """In the CAD file's frame. Of the poses that look the same, it is always the one nearest a view of the front."""
    centre, alike = placement.t * subject.shape.radius, subject.symmetries.transforms(BINS)
    turn = alike[rotation_angle(placement.R @ alike[:, :3, :3], Pose.from_viewpoint(0).R).argmin()]
    translation = centre + placement.R @ (turn[:3, 3] - subject.shape.centre)
    return Pose(placement.R @ turn[:3, :3], translation, centre / centre[2])
