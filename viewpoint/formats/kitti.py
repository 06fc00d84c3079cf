"""KITTI's label and calibration files, of the object and the tracking benchmarks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label
from viewpoint.formats.table import read_words
from viewpoint.geometry.angles import signed_difference
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.lens import Lens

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


def read_objects(path: Path, picture: Callable[[str], Path]) -> Iterator[Label]:
    """`picture` finds a picture by its name without the suffix: 000008, or 0001/000008 in a sequence."""
    for place, words in read_words(path):
        tracking = len(words) in TRACKING_WORDS
        source = picture(f"{path.stem}/{words[0]:0>6}" if tracking else path.stem)
        label = Label(str(source), source, place=place, group=f"{path.stem}/{words[1]}" if tracking else path.stem)
        try:
            kind, *rest = words[2:] if tracking else words
            truncated, occluded, alpha, *numbers = (float(word.replace(",", ".")) for word in rest)
            if len(words) not in OBJECT_WORDS + TRACKING_WORDS:
                raise ValueError(place)
        except ValueError:
            yield replace(label, problem="not a KITTI label: a type and 14 numbers, after any frame and track")
        else:
            yield replace(
                label,
                box=Box(*numbers[:4]),
                azimuth=None if alpha == UNKNOWN_ANGLE else alpha_to_azimuth(alpha),
                category=kind.lower(),
                occluded=f"{occluded:g}",
                truncated=truncated > 0,
                score=numbers[11] if len(numbers) > 11 else None,
            )


def format_object(label: Label, box: Box, azimuth: float, heading: float | None, score: float) -> str:
    """What a crop cannot tell (truncation, occlusion, size and place) has KITTI's marks for unknown."""
    kind = "_".join((label.category or "car").capitalize().split())
    turn = UNKNOWN_ANGLE if heading is None else azimuth_to_alpha(heading)
    edges = " ".join(f"{edge:.2f}" for edge in box)
    line = f"{kind} -1 -1 {azimuth_to_alpha(azimuth):.4f} {edges} -1 -1 -1 -1000 -1000 -1000 {turn:.4f} {score:.4f}"
    return line if label.frame is None else f"{label.frame} {label.track} {line}"


def read_calibration(path: Path, pitch: float = 0.0) -> Lens:
    """The left colour camera's: P2, or P_rect_02 in the raw recordings."""
    for place, (name, *words) in read_words(path):
        if name.upper().rstrip(":") in {"P2", "P_RECT_02"}:
            try:
                focal, _, x, _, _, _, y, _, _, _, _, _ = (float(word.replace(",", ".")) for word in words)
            except ValueError:
                raise SvpError(f"{place}: {name} needs twelve numbers") from None
            return Lens(focal, pitch, (x, y))
    raise SvpError(f"{path}: not a KITTI calibration: it has no line for P2")
