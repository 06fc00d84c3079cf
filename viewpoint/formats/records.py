"""What files say of pictures and of the objects in them."""

from dataclasses import dataclass, field
from pathlib import Path

from viewpoint.geometry.cuboid import Cuboid
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint


@dataclass(frozen=True)
class Source:
    """A photo, a clip, or one frame of a clip."""

    name: str  # as a file or a command spells it
    path: Path
    place: str = ""  # the file and line that name it, for messages
    frame: int | None = None  # from 0
    time: float | None = None  # seconds
    clock: float | None = None  # when a stream's frame arrived, in seconds since 1970

    @classmethod
    def at(cls, path: Path, place: str = "") -> "Source":
        return cls(str(path), path, place)


@dataclass(frozen=True)
class Annotation:
    """The truth about one object."""

    source: Source
    detection: Detection
    viewpoint: Viewpoint | None = None
    occluded: str = ""  # on the dataset's own scale, where 0 is not at all
    truncated: bool = False
    group: str = ""  # shared by objects that are not independent, such as one car in many frames
    confirmed: bool | None = None  # False marks a model's guess that nobody has checked
    distance: float | None = None  # metres to its centre
    cuboid: Cuboid | None = None
    truncation: float = 0.0  # the share that lies outside the picture, where that is known


@dataclass(frozen=True)
class Failure:
    """Why a row, a picture or a box cannot be used. It takes that item's place, so the others are still done."""

    source: Source
    cause: str
    detection: Detection = field(default_factory=Detection)  # as much of it as is known

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.source.place, self.source.name, self.cause)))
