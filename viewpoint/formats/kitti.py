"""KITTI's label and calibration files, of the object and the tracking benchmarks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import Lines, read_words
from viewpoint.geometry.angles import signed_difference
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.cuboid import Cuboid
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Pose, Viewpoint
from viewpoint.geometry.vehicles import Size

# The picture folder that goes with each label folder.
FOLDERS = {"label_2": "image_2", "label_02": "image_02"}
OBJECT_WORDS, TRACKING_WORDS = (15, 16), (17, 18)  # without and with a score
UNKNOWN_ANGLE = -10
DONT_CARE = "dontcare"


def alpha_to_azimuth(alpha: float) -> float:
    return (math.degrees(alpha) + 270) % 360


def azimuth_to_alpha(azimuth: float) -> float:
    """In radians. It also takes a heading to `rotation_y`."""
    return math.radians(signed_difference(azimuth, 270))


def is_labels(lines: Lines) -> bool:
    """Their lines are long, and start with a type's name."""
    words = lines[0][1] if lines else []
    return len(words) >= OBJECT_WORDS[0] and any(word.isalpha() or "_" in word for word in words[:3])


def parse_objects(lines: Lines, stem: str, picture: Callable[[str], Path]) -> Iterator[Annotation | Failure]:
    """`picture` finds a picture by its name without the suffix: 000008, or 0001/000008 in a sequence."""
    for place, words in lines:
        tracking = len(words) in TRACKING_WORDS
        path = picture(f"{stem}/{words[0]:0>6}" if tracking else stem)
        try:
            (frame, track), (kind, *rest) = (map(int, words[:2]), words[2:]) if tracking else ((None, None), words)
            truncated, occluded, alpha, *numbers = (float(word.replace(",", ".")) for word in rest)
            if len(words) not in OBJECT_WORDS + TRACKING_WORDS:
                raise ValueError(place)
        except ValueError:
            yield Failure(Source.at(path, place), "not a KITTI label: a type and 14 numbers, after any frame and track")
        else:
            cuboid = Cuboid.parse(numbers[4:11])
            yield Annotation(
                Source(str(path), path, place, frame),
                Detection(Box(*numbers[:4]), kind.lower(), numbers[11] if len(numbers) > 11 else None, track),
                None if alpha == UNKNOWN_ANGLE else Viewpoint(alpha_to_azimuth(alpha)),
                f"{occluded:g}",
                truncated > 0,
                f"{stem}/{track}" if tracking else stem,
                distance=cuboid.distance if cuboid else None,
                cuboid=cuboid,
                truncation=truncated,
            )


def cuboid_of(pose: Pose, size: Size, heading: float, camera: Camera) -> Cuboid:
    """KITTI's boxes stand level, so with a pitch or a roll this is in the frame of the camera turned level."""
    assert pose.t is not None
    x, y, z = ((pose.t - camera.origin) @ camera.from_level).tolist()
    return Cuboid(size.height, size.width, size.length, x, y + size.height / 2, z, azimuth_to_alpha(heading))


def format_object(
    found: Detection, frame: int | None, azimuth: float, heading: float | None, cuboid: Cuboid | None, confidence: float
) -> str:
    """Truncation, occlusion, and whatever needs a camera that is not there, have KITTI's marks for unknown."""
    kind = "_".join((found.category or "car").capitalize().split())
    turn = UNKNOWN_ANGLE if heading is None else azimuth_to_alpha(heading)
    edges = " ".join(f"{edge:.2f}" for edge in found.box or ())
    metres = " ".join(f"{value:.3f}" for value in cuboid[:6]) if cuboid else "-1 -1 -1 -1000 -1000 -1000"
    score = confidence if found.score is None else found.score
    line = f"{kind} -1 -1 {azimuth_to_alpha(azimuth):.4f} {edges} {metres} {turn:.4f} {score:.4f}"
    return line if frame is None else f"{frame} {found.track} {line}"


def read_calibration(path: Path) -> Camera:
    """The left colour camera's: P2, or P_rect_02 in the raw recordings. It is level."""
    for place, (name, *words) in read_words(path):
        if name.upper().rstrip(":") in {"P2", "P_RECT_02"}:
            try:
                fx, _, cx, x, _, fy, cy, y, _, _, _, z = (float(word.replace(",", ".")) for word in words)
            except ValueError:
                raise SvpError(f"{place}: {name} needs twelve numbers") from None
            camera = Camera(fx, fy, cx, cy, pitch=0.0)
            return replace(camera, origin=((x - cx * z) / fx, (y - cy * z) / fy, z))
    raise SvpError(f"{path}: not a KITTI calibration: it has no line for P2")
