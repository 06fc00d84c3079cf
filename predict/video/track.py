"""What is known of one object, over the last few seconds and the frames that are yet to be given out."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from predict.prediction import Prediction, Status
from predict.video.smoothing import Keyframe, Motion, Smoothed, motion_between, smooth
from predict.video.speed import REACH, speeds_at
from viewpoint.geometry.angles import Floats, signed_difference
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.vehicles import Size

MOTION_SECONDS = 1.0  # over which it is seen where a box goes
KEPT_KEYFRAMES = 6  # of those that have been given out
CUT_WEIGHT = 0.003  # of a box that the frame cuts, for the size and the speed


@dataclass
class Observation:
    detection: Detection
    box: Box
    time: float
    fixed: bool  # whether the camera is
    place: Floats | None = None  # in the camera's frame, once it has been placed
    weight: float = 0.0  # of that place


class Track:
    def __init__(self) -> None:
        self.number: int | None = None  # once it is confirmed
        self.is_object = False  # whether the encoder has ever thought so, or it has moved
        self.observations, self._keyframes = list[Observation](), list[Keyframe]()
        self._votes = defaultdict[str, float](float)
        # By class, as a size was fitted with its class's in mind: a weight, then it times the logarithms of the size.
        self._sizes = defaultdict[str, Floats](lambda: np.zeros(4))
        self._best: dict[str, tuple[float, Prediction]] = {}

    def add(self, observation: Observation, view: Prediction | None) -> None:
        """The first needs a view."""
        self.observations.append(observation)
        vars(self).pop("best_view", None)
        if kind := observation.detection.category or (view.category if view else ""):
            self._votes[kind] += (observation.detection.score or 1) * math.sqrt(observation.box.area)
        if view is None:
            return
        earlier = next(one for one in self.observations if one.time >= observation.time - MOTION_SECONDS)
        motion = motion_between(earlier.box, view) if earlier.fixed and observation.fixed else Motion()
        self._keyframes.append(Keyframe.after(self._keyframes[-1] if self._keyframes else None, view, motion))
        vars(self).pop("_smoothed", None)
        self.is_object |= view.status is not Status.NO_OBJECT or motion.certainty == 1
        if view.size:
            weight = view.box.area * view.confidence * _wholeness(view) + 1e-9
            self._sizes[kind] += weight * np.array([1, *np.log(view.size)])
            self._best[kind] = max(self._best.get(kind, (0, view)), (weight, view), key=lambda pair: pair[0])

    @property
    def category(self) -> str:
        return max(self._votes, key=self._votes.__getitem__, default="")

    @cached_property
    def best_view(self) -> Prediction | None:
        """Its clearest as one of its class, with the mean of the sizes that were fitted. None if it has no size."""
        if not self._best:
            return None
        kind = max(self._best, key=self._votes.__getitem__)
        sums = self._sizes[kind]
        return replace(self._best[kind][1], size=Size(*np.exp(sums[1:] / sums[0]).tolist()))

    def view_at(self, observation: Observation) -> tuple[Prediction, float]:
        """Between the keyframes on either side, and not yet placed. Also the last one's own azimuth."""
        last = max(bisect_right(self._keyframes, observation.time, key=lambda one: one.time) - 1, 0)
        keyframes, answers = self._keyframes[last : last + 2], self._smoothed[last : last + 2]
        share = (observation.time - keyframes[0].time) / (keyframes[-1].time - keyframes[0].time or math.inf)
        view, (azimuth, distribution, confidence, presence) = keyframes[-round(share)].view, answers[-round(share)]
        if abs(turn := float(signed_difference(answers[-1].azimuth, answers[0].azimuth))) < 90:
            azimuth = answers[0].azimuth + share * turn
            distribution = np.roll(distribution, round((share - round(share)) * turn))
        pose = replace(view.pose, t=None).with_azimuth(azimuth)
        pose = view.camera.aimed(pose, view.camera.rays([observation.box.centre])[0]) if view.camera else pose
        is_exact = view.pose.t is not None and not view.size  # its pose is its frame's own
        return replace(
            view,
            pose=view.pose if is_exact else pose,
            confidence=confidence,
            category=self.category if view.category in self._votes else view.category,
            presence=presence,
            detection=replace(observation.detection, category=self.category, track=self.number),
            distribution=distribution,
            keypoints={},
            size=self.best_view.size if self.best_view else None,
            time=observation.time,
        ), keyframes[0].view.azimuth

    def keypoints_at(self, observation: Observation) -> dict:
        return next((one.view.keypoints for one in self._keyframes if one.time == observation.time), {})

    def stretch(self, first: float, last: float) -> list[Observation]:
        """What must be placed for the speeds between those times: one observation before, and those a little after."""
        start = bisect_left(self.observations, first, key=lambda one: one.time)
        return [one for one in self.observations[max(start - 1, 0) :] if one.time <= last + REACH]

    def with_speeds(self, stretch: Sequence[Observation], views: Sequence[Prediction]) -> list[Prediction]:
        """The stretch's placed views. Earlier places move as its first has, so a better size or road is no jump."""
        if stretch[0].place is not None and views[0].pose.t is not None:
            shift = views[0].pose.t - stretch[0].place
            for observation in self.observations:
                observation.place = None if observation.place is None else observation.place + shift
        for observation, view in zip(stretch, views, strict=True):
            observation.place, observation.weight = view.pose.t if observation.fixed else None, _wholeness(view)
        if not (known := [(one.time, one.place, one.weight) for one in self.observations if one.place is not None]):
            return list(views)
        moments, sides = np.transpose([(one.time, math.sqrt(one.box.area)) for one in stretch])
        speeds = speeds_at(moments, sides, *map(np.array, zip(*known, strict=True)))
        return [
            view if one.place is None or math.isnan(speed) else replace(view, speed_kmh=speed)
            for one, view, speed in zip(stretch, views, speeds.tolist(), strict=True)
        ]

    def forget(self, time: float) -> None:
        """What no frame after that time needs."""
        del self.observations[
            : bisect_left(self.observations, time - REACH, hi=len(self.observations) - 1, key=lambda one: one.time)
        ]
        if (old := bisect_right(self._keyframes, time, key=lambda one: one.time) - KEPT_KEYFRAMES) > 0:
            del self._keyframes[:old]
            vars(self).pop("_smoothed", None)

    @cached_property
    def _smoothed(self) -> list[Smoothed]:
        return smooth(self._keyframes)


def _wholeness(view: Prediction) -> float:
    return CUT_WEIGHT if any(view.cut_edges) else 1.0
