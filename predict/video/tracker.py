"""The track stage's door: a frame in, and its objects out, with tracks that can be counted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from predict.detect.finder import Finder, read_whole
from predict.prediction import Prediction
from predict.predictor import BoxLike, Predictor, or_raise
from predict.video.cuts import CutDetector
from predict.video.detections import to_detections
from predict.video.flow import carried, grey_copy
from predict.video.linking import Linker
from predict.video.settling import Seen, Settler
from predict.video.stillness import Stillness, miniature
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.photo import ImageLike
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.running.parallel import threads_for_one
from viewpoint.running.terminal import log

# Vehicles are searched for at most once in so many seconds. In between, their boxes follow the optical flow.
BETWEEN_SEARCHES = 0.28


class Look(NamedTuple):
    frame: Frame
    small: Pixels
    grey: Pixels | None  # for the flow, unless the boxes were given
    detections: list[Detection] | None  # None if it was not searched
    refused: list[tuple[Detection, SvpError]]


class Tracker:
    """For one clip or camera. It keeps none of the caller's pixels, and takes the same memory however long it runs.

    `update` does everything for a frame. A caller with frames to spare may instead run `look` and `encode` on any
    thread, while it takes them through `is_due`, `link` and a `Settler` in order.
    """

    def __init__(
        self,
        finder: Finder | Predictor | None = None,
        lens: Camera | None = None,
        fps: float = 10.0,
        top: int = 1,
        keypoints: bool = False,
    ) -> None:
        """A `Finder` brings its own `top` and `keypoints`. `fps` serves for frames that are given no time."""
        if not 0 < fps < math.inf:
            raise SvpError(f"fps must be above 0, not {fps:g}")
        if isinstance(finder, Finder):
            self._finder, top, keypoints = finder, finder.top, finder.keypoints
            finder = finder.predictor
        self.predictor, self.keypoints = finder or Predictor.load(), keypoints
        self._lens, self._fps, self._top = lens, fps, top
        self._has_vehicles = all(cad.spec.on_road for cad in self.predictor.model.description.cads)
        self._encodes_all = keypoints or not self._has_vehicles
        self._linker, self._is_cut, self._is_still = Linker(), CutDetector(), Stillness()
        self._settler = Settler[None](self.predictor.model, 0, keypoints)
        self._last: tuple[float, tuple[int, int]] | None = None  # a frame's time and size
        self._searched = -math.inf
        self._grey: Pixels | None = None
        self._linked: list[Detection] = []

    def update(
        self, image: ImageLike, detections: Iterable[BoxLike] | Any = None, time: float | None = None
    ) -> list[Prediction]:
        """The next frame's objects whose tracks are confirmed. Raises SvpError on bad input.

        `detections` replace SVP's own: boxes, `Detection`s, or `supervision`'s `Detections`. `time` is in seconds.
        """
        earlier = self._last[0] if self._last else -1 / self._fps
        if time is not None and not (earlier if self._last else -math.inf) < time < math.inf:
            raise SvpError(f"a frame's time must be later than the last one's, but {time:g} follows {earlier:g}")
        given, threads = None if detections is None else to_detections(detections), threads_for_one()
        time = earlier + 1 / self._fps if time is None else time
        look = or_raise(attempt(self.look, image, time, given, self.is_due(time), threads), image)
        for _, error in look.refused:
            log.warning("left out: %s", error)
        [(_, answers)] = self._settler.add(None, self.encode(look.frame, self.link(look), threads))
        return [answer.view for answer in answers]

    def is_due(self, time: float) -> bool:
        """Whether the next frame is to be searched."""
        if due := not (self._has_vehicles and 0 <= time - self._searched < BETWEEN_SEARCHES):
            self._searched = time
        return due

    def look(
        self, image: ImageLike, time: float, given: Sequence[Detection] | None, search: bool, threads: int
    ) -> Look:
        frame = replace(read_whole(image, self._lens), time=time)
        if given is None:
            found = self._finder.detect(frame, threads) if search else None
            return Look(frame, miniature(frame), grey_copy(frame), found, [])
        accepted, refused = list[Detection](), []
        for detection in given:
            if isinstance(checked := attempt(self._checked, frame, detection, accepted), SvpError):
                refused.append((detection, checked))
            else:
                accepted.append(checked)
        return Look(frame, miniature(frame), None, accepted, refused)

    def link(self, look: Look) -> Seen:
        time, size = look.frame.time or 0, look.frame.size
        if starts_shot := self._is_cut(look.small) or not self._last or self._last[1] != size:
            self._linker.end_tracks()
            self._is_still, self._grey = Stillness(), None
        detections, detected = self._boxes(look)
        boxes = (found.box.scaled(1 / size[0], 1 / size[1]) for found in detections if found.box)
        fixed = self._has_vehicles and self._is_still(look.small, boxes, time)
        links = self._linker(detections, time, detected)
        self._last, self._grey, self._linked = (time, size), look.grey, [link.detection for link in links]
        return Seen(time, look.frame.camera, fixed, starts_shot, links, {}, self._linker.keys())

    def encode(self, frame: Frame, seen: Seen, threads: int) -> Seen:
        # Without the road, so that these views can show where it is.
        frame, pipeline = (
            replace(frame, camera=frame.camera and replace(frame.camera, height=None)),
            self.predictor.pipeline,
        )
        due = [link for link in seen.links if link.due or self._encodes_all]
        views = pipeline([pipeline.crop(frame, link.detection) for link in due], threads, self._top, self.keypoints)
        return seen._replace(views={link.key: view for link, view in zip(due, views, strict=True)})

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.predictor)

    def _boxes(self, look: Look) -> tuple[list[Detection], bool]:
        """And whether they were detected or given, rather than carried over."""
        if look.detections is not None:
            return look.detections, True
        if self._grey is None or look.grey is None or self._grey.shape != look.grey.shape:
            return self._finder.detect(look.frame, threads_for_one()), True
        return list(carried(self._linked, self._grey, look.grey, look.frame.size)), False

    def _checked(self, frame: Frame, detection: Detection, others: Sequence[Detection]) -> Detection:
        self.predictor.pipeline.categories.of(detection.category)
        if detection.track is not None and any(other.track == detection.track for other in others):
            raise SvpError(f"track {detection.track} has two boxes in one frame")
        return replace(detection, box=frame.checked_box(detection.box))
