"""Keypoint names. Left and right are the object's own, as its driver would call them: left is +X."""

import re
import unicodedata

OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}


def tidy_name(name: str) -> str:
    """'Left front-Wheel' is left_front_wheel."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).lower()).strip("_")


def mirrored_name(name: str) -> str:
    """What a keypoint is called in a mirror image."""
    return "_".join(OTHER_SIDE.get(word, word) for word in name.split("_"))


def side_colour(name: str) -> tuple[int, int, int]:
    """For drawing: orange on the left, blue on the right, and white in the middle."""
    words = set(name.split("_"))
    return (255, 150, 0) if words & {"left", "l"} else (0, 190, 255) if words & {"right", "r"} else (255, 255, 255)
