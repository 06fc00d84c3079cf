"""The answer for one crop."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from predict.estimate.keypoints import Keypoint
from predict.estimate.posterior import Mode, find_modes
from predict.estimate.search import Match
from viewpoint.formats.kitti import cuboid_of
from viewpoint.geometry.angles import Floats, wrapped
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.cuboid import Cuboid
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import FLIP_YZ, Pose
from viewpoint.geometry.vehicles import Size


class Status(StrEnum):
    OK = "ok"
    UNCERTAIN = "uncertain"  # there is an object, but its azimuth is in doubt
    NO_OBJECT = "no-object"
    ERROR = "error"


@dataclass(frozen=True)
class Prediction:
    LEAST_CONFIDENCE: ClassVar[float] = 0.7  # of an answer that is ok. Below it, many are back to front

    pose: Pose = field(hash=False)
    has_tilt: bool  # only a trained encoder tells it
    confidence: float  # the probability that the azimuth is within 30 degrees
    presence: float  # the probability that the box holds a whole object
    elevation_at_edge: bool  # of those rendered, so the true one may lie beyond
    category: str  # the model's, if it has any
    detection: Detection
    image_size: tuple[int, int]
    neighbours: tuple[Match, ...]  # nearest first
    distribution: Floats = field(compare=False)  # (360,), over whole degrees of azimuth
    keypoints: dict[str, Keypoint] = field(default_factory=dict, hash=False)  # if they were asked for
    camera: Camera | None = None
    time: float | None = None  # its frame's
    size: Size | None = None  # a vehicle's, if it has a camera or the encoder tells it
    distance_spread: float | None = None  # the standard deviation of a vehicle's distance
    speed_kmh: float | None = None  # in video from a fixed camera

    def __repr__(self) -> str:
        angles = f"azimuth {self.azimuth:.1f}, elevation {self.elevation:.1f}"
        return f"<Prediction: {self.status}, {angles}, confidence {self.confidence:.2f}>"

    @property
    def azimuth(self) -> float:
        return self.pose.angles[0]

    @property
    def elevation(self) -> float:
        return self.pose.angles[1]

    @property
    def tilt(self) -> float | None:
        return self.pose.angles[2] if self.has_tilt else None

    @property
    def box(self) -> Box:
        assert self.detection.box
        return self.detection.box

    @property
    def cut_edges(self) -> tuple[bool, ...]:
        return self.box.truncated_edges(*self.image_size)

    @property
    def status(self) -> Status:
        if self.presence < 0.5:
            return Status.NO_OBJECT
        return Status.OK if self.confidence >= self.LEAST_CONFIDENCE else Status.UNCERTAIN

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The answer, then any other azimuths that are likely."""
        return find_modes(self.distribution, self.azimuth)

    @property
    def rotation(self) -> Floats:
        """(3, 3), from the object's frame to that of the camera, which looks down its -z with y up."""
        return FLIP_YZ @ self.pose.R

    @property
    def heading(self) -> float | None:
        """The azimuth that it would show if it stood straight ahead: 180 drives directly away. It needs a camera."""
        return wrapped(self.azimuth + self.camera.bearing(self.pose.ray)) if self.camera else None

    @property
    def distance(self) -> float | None:
        """From the camera to the origin of the object's frame: for a vehicle, in metres to its centre."""
        return None if self.pose.t is None else math.hypot(*self.pose.t)

    @property
    def in_picture(self) -> tuple[Camera, Pose] | None:
        """A camera, and a pose with a translation, which lay its mesh on the picture."""
        return (self.camera, self.pose) if self.camera and self.pose.t is not None else None

    @property
    def cuboid(self) -> Cuboid | None:
        """A vehicle's 3D box as KITTI has it."""
        if self.camera and self.size and self.pose.t is not None:
            return cuboid_of(self.pose, self.size, self.heading or 0, self.camera)
        return None

    @property
    def match(self) -> Match:
        return self.neighbours[0]

    @property
    def similarity(self) -> float:
        return self.match.similarity
