"""Captions, each put near its object where it hides least."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from viewpoint.geometry.boxes import Box, intersections

# The share of a caption that may lie over objects and other captions before a shorter one is tried.
MOST_HIDING = 0.03


class Tags:
    def __init__(self, picture: Image.Image, objects: Sequence[Box]) -> None:
        self._picture, self._objects, self._tags = picture, list(objects), list[Box]()

    def attach(self, captions: Iterable[Image.Image], box: Box, favourite: int = 0) -> int:
        """The first of the captions that has room, or else the last. Returns its spot, to favour in the next frame."""
        for caption in captions:
            spots = self._spots(caption.size, box)
            areas = intersections(spots, self._objects).sum(axis=1) + 4 * intersections(spots, self._tags).sum(axis=1)
            hiding = np.maximum(areas / spots[0].area, MOST_HIDING)
            number = favourite if hiding[favourite] == hiding.min() else int(hiding.argmin())
            if hiding[number] == MOST_HIDING:
                break
        place = spots[number]
        ends = [np.clip(one.centre, other[:2], other[2:]).tolist() for one, other in ((place, box), (box, place))]
        if not intersections(place, box).any():
            ImageDraw.Draw(self._picture).line(list(map(tuple, ends)), "white", max(caption.height // 40, 1))
        self._picture.paste(caption, (round(place.x1), round(place.y1)), caption)
        self._tags.append(place)
        return number

    def _spots(self, size: tuple[int, int], box: Box) -> list[Box]:
        """Above, below and beside the box, nearest first, and moved into the picture."""
        (width, height), (x, y), corners = size, box.centre, list[tuple[float, float]]()
        for gap in (0.3 * height, 1.4 * height, 2.5 * height):
            above, below = box.y1 - gap - height, box.y2 + gap
            corners += [(x - width / 2, above), (x - width / 2, below)]
            corners += [(left, top) for top in (y - height / 2, above) for left in (box.x2 + gap, box.x1 - gap - width)]
        inside = np.minimum(corners, np.subtract(self._picture.size, size)).clip(0)
        return [Box(left, top, left + width, top + height) for left, top in inside.tolist()]
