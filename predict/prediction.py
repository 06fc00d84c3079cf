"""The answer for one crop."""

from dataclasses import dataclass, field
from enum import StrEnum

from predict.belief import Mode, find_modes
from predict.keypoints import Keypoint
from predict.search import Match
from viewpoint.geometry.angles import Floats, viewpoint_to_rotation
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.lens import Lens


class Status(StrEnum):
    OK = "ok"
    UNCERTAIN = "uncertain"  # there is an object, but the azimuth is more likely wrong than right
    NO_OBJECT = "no-object"
    ERROR = "error"


@dataclass(frozen=True)
class Prediction:
    azimuth: float
    elevation: float
    tilt: float | None  # trained models only
    confidence: float  # the probability that the azimuth is within 30 degrees
    presence: float  # the probability that the box holds a whole object
    elevation_at_edge: bool  # of those rendered, so the true one may lie beyond
    box: Box
    image_size: tuple[int, int]
    neighbours: tuple[Match, ...]  # nearest first
    distribution: Floats = field(repr=False, compare=False)  # (360,), over whole degrees of azimuth
    keypoints: dict[str, Keypoint] = field(default_factory=dict, hash=False)  # if they were asked for
    lens: Lens | None = None

    @property
    def status(self) -> Status:
        return Status.NO_OBJECT if self.presence < 0.5 else Status.UNCERTAIN if self.confidence < 0.5 else Status.OK

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The answer, then any other azimuths that are likely."""
        return find_modes(self.distribution, self.azimuth)

    @property
    def rotation(self) -> Floats:
        """(3, 3), from the object's frame to the camera's."""
        return viewpoint_to_rotation(self.azimuth, self.elevation, self.tilt or 0.0)

    @property
    def heading(self) -> float | None:
        """On the road, if the lens is known."""
        return self.lens.heading(self.azimuth, self.box, self.image_size) if self.lens else None

    @property
    def match(self) -> Match:
        return self.neighbours[0]

    @property
    def similarity(self) -> float:
        return self.match.similarity
