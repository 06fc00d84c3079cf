"""Distances and 3D boxes against their labels, and the KITTI object benchmark's average precisions for cars."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluation.detection import share_inside
from evaluation.guesses import Guess
from evaluation.metrics import percentage
from viewpoint.formats.kitti import DONT_CARE
from viewpoint.formats.records import Annotation
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import overlaps

RECALLS = 40
STRICT, LOOSE = 0.7, 0.5  # overlaps
Overlap = Callable[[Guess, Annotation], float]


class Difficulty(NamedTuple):
    least_height: float  # pixels
    most_occluded: int
    most_truncated: float

    def holds(self, label: Annotation) -> bool:
        tall = label.detection.box is not None and label.detection.box.height >= self.least_height
        return tall and float(label.occluded) <= self.most_occluded and label.truncation <= self.most_truncated


DIFFICULTIES = {"easy": Difficulty(40, 0, 0.15), "moderate": Difficulty(25, 1, 0.3), "hard": Difficulty(25, 2, 0.5)}


def metre_errors(pairs: Sequence[tuple[Annotation, Guess]]) -> Floats:
    """(N, 2): the distance's error as a share, and the overlap from above. NaN where a label has no metres.

    An object that was not placed is as wrong as can be, unless none was.
    """
    errors = np.full((len(pairs), 2), np.nan)
    has_distances, has_cuboids = any(guess.distance for _, guess in pairs), any(guess.cuboid for _, guess in pairs)
    for row, (label, guess) in zip(errors, pairs, strict=True):
        if label.distance and has_distances:
            row[0] = abs((guess.distance or 0) / label.distance - 1)
        if label.cuboid and has_cuboids:
            row[1] = _from_above(guess, label)
    return errors


def metre_figures(errors: Floats) -> dict[str, float]:
    distances, shares = (column[np.isfinite(column)] for column in errors.T)
    figures = {}
    if len(distances):
        figures["distance error, median %"] = 100 * float(np.median(distances))
        figures["distance within 10%"] = percentage(distances <= 0.1)
    if len(shares):
        figures[f"bird's-eye overlap of {LOOSE}"] = percentage(shares >= LOOSE)
    return figures


def kitti_figures(guesses: Sequence[Guess], objects: Sequence[Annotation]) -> dict[str, float]:
    """`objects` are all of KITTI's labels, whether or not they are otherwise scored."""
    cars = [guess for guess in guesses if guess.detection.category in {"car", ""}]
    cars.sort(key=lambda guess: -(guess.detection.score or 0))
    measures: list[tuple[str, Overlap, float]] = [("2D AP", _in_picture, STRICT)]
    if any(guess.cuboid for guess in cars):
        kinds = (("BEV AP", _from_above), ("3D AP", _in_space))
        measures += [(name, overlap, least) for name, overlap in kinds for least in (STRICT, LOOSE)]
    figures = {}
    for name, overlap, least in measures:
        for level, difficulty in DIFFICULTIES.items():
            if count := sum(label.detection.category == "car" and difficulty.holds(label) for label in objects):
                found, alike = np.array([*_ranked(cars, objects, difficulty, overlap, least)]).reshape(-1, 2).T
                figures[f"KITTI {name} {least}, {level}"] = _at_recalls(found, found, count)
                figures |= {f"KITTI AOS, {level}": _at_recalls(found, alike, count)} if overlap is _in_picture else {}
    return dict(sorted(figures.items(), key=lambda item: "AOS" not in item[0]))


def _ranked(
    cars: Sequence[Guess], objects: Sequence[Annotation], difficulty: Difficulty, overlap: Overlap, least: float
) -> Iterator[tuple[bool, float]]:
    """For each detection that counts, whether it claims a car, and how alike their azimuths are."""
    free, regions = defaultdict[Path, list[Annotation]](list), defaultdict[Path, list[Annotation]](list)
    for label in objects:
        free[label.source.path] += [label] * (label.detection.category in {"car", "van"})
        regions[label.source.path] += [label] * (label.detection.category == DONT_CARE and overlap is _in_picture)
    for guess in cars:
        near, box = free[guess.source.path], guess.detection.box
        if box is None or box.height < difficulty.least_height:
            continue
        best = max(near, key=lambda label: overlap(guess, label), default=None)
        if best and overlap(guess, best) > least:
            near.remove(best)
            if best.detection.category == "car" and difficulty.holds(best) and best.viewpoint:
                yield True, (1 + math.cos(math.radians(guess.viewpoint.azimuth - best.viewpoint.azimuth))) / 2
        elif all(share_inside(box, region.detection.box) <= least for region in regions[guess.source.path]):
            yield False, 0.0


def _at_recalls(found: Floats, worth: Floats, count: int) -> float:
    """The mean, over the recalls, of the best mean worth at that recall or a higher one."""
    best = np.maximum.accumulate((worth.cumsum() / np.arange(1, len(worth) + 1))[::-1])[::-1]
    reached = np.searchsorted(found.cumsum() * RECALLS, np.arange(1, RECALLS + 1) * count)
    return 100 * float(np.append(best, 0)[reached].mean())


def _in_picture(guess: Guess, label: Annotation) -> float:
    return float(overlaps(guess.detection.box or (), label.detection.box or ()).sum())


def _from_above(guess: Guess, label: Annotation) -> float:
    return guess.cuboid.overlaps(label.cuboid)[0] if guess.cuboid and label.cuboid else 0.0


def _in_space(guess: Guess, label: Annotation) -> float:
    return guess.cuboid.overlaps(label.cuboid)[1] if guess.cuboid and label.cuboid else 0.0
