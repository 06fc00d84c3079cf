"""The answer for one crop."""

from dataclasses import dataclass, field
from enum import StrEnum

from predict.estimate.keypoints import Keypoint
from predict.estimate.posterior import Mode, find_modes
from predict.estimate.search import Match
from viewpoint.geometry.angles import Floats, wrapped
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import FLIP_YZ, Pose


class Status(StrEnum):
    OK = "ok"
    UNCERTAIN = "uncertain"  # there is an object, but the azimuth is more likely wrong than right
    NO_OBJECT = "no-object"
    ERROR = "error"


@dataclass(frozen=True)
class Prediction:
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
    def status(self) -> Status:
        return Status.NO_OBJECT if self.presence < 0.5 else Status.UNCERTAIN if self.confidence < 0.5 else Status.OK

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
    def match(self) -> Match:
        return self.neighbours[0]

    @property
    def similarity(self) -> float:
        return self.match.similarity
