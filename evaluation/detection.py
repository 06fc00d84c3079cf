"""Detections matched to labelled objects, and the average precisions that count their viewpoints too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluation.guesses import Guess
from evaluation.metrics import Errors, average_precision
from predict.detect.classes import alike
from predict.estimate.posterior import TOLERANCE
from viewpoint.formats.kitti import DONT_CARE
from viewpoint.formats.records import Annotation
from viewpoint.geometry.angles import Floats, azimuth_bin
from viewpoint.geometry.boxes import Box, intersections, overlaps
from viewpoint.geometry.frame import Detection

LEAST_OVERLAP = 0.5
AVP_BINS = (4, 8, 16, 24)
FALSE = -1


@dataclass(frozen=True)
class Ranking:
    """The detections that count, from the highest score down."""

    detections: np.ndarray  # indices into all of them
    objects: np.ndarray  # the label that each one claims, or FALSE

    @classmethod
    def of(
        cls, guesses: Sequence[Guess], labels: Sequence[Annotation], ignored: Sequence[Annotation] = ()
    ) -> "Ranking":
        """As in PASCAL VOC: each goes to the object that it overlaps most, and a second one there is false."""
        objects, by_photo = [*labels, *ignored], defaultdict[Path, list[int]](list)
        for number, label in enumerate(objects):
            by_photo[label.source.path] += [number] * bool(label.detection.box)
        claimed, pairs = set[int](), []
        for row in sorted(range(len(guesses)), key=lambda row: -(guesses[row].detection.score or 0)):
            detection, near = guesses[row].detection, by_photo[guesses[row].source.path]
            hidden = any(_hides(objects[number].detection, detection) for number in near)
            near = [
                number
                for number in near
                if number >= len(labels) or may_be(detection.category, labels[number].detection.category)
            ]
            shares = overlaps(detection.box or (), [objects[number].detection.box or () for number in near]).ravel()
            best = near[shares.argmax()] if shares.max(initial=0) >= LEAST_OVERLAP else FALSE
            if best < len(labels) and not (best == FALSE and hidden):
                pairs.append((row, FALSE if best in claimed else best))
                claimed.add(best)
        return cls(*np.array(pairs, int).reshape(-1, 2).T)


def may_be(detected: str, labelled: str) -> bool:
    """Whether a detection's class allows it to be an object of a labelled one. A number or a blank allows any."""
    same = alike(detected) & alike(labelled) or {detected, labelled} <= {"car", "van", "truck"}
    return bool(same) or not all(name[:1].isalpha() for name in (detected, labelled))


def average_precisions(found: np.ndarray, errors: Errors, labelled: int) -> dict[str, float]:
    """`found` marks the ranked detections that claim an object, and `errors` has a row for each of those."""
    views = {"AP": np.ones(len(errors.azimuth), bool)}
    views |= {f"AVP, {n} bins": azimuth_bin(errors.predicted, n) == azimuth_bin(errors.true, n) for n in AVP_BINS}
    views[f"AVP {TOLERANCE}°"] = errors.azimuth < TOLERANCE
    if not np.isnan(errors.geodesic).any():
        views[f"ARP {TOLERANCE}°"] = errors.geodesic < TOLERANCE

    def precision(right: np.ndarray) -> Floats:
        hits = found.copy()
        hits[found] = right
        return hits.cumsum() / np.arange(1, len(hits) + 1)

    # Precision counts the box and the view, and recall the box alone.
    return {name: average_precision(precision(right), found, labelled) for name, right in views.items()}


def _hides(region: Detection, detection: Detection) -> bool:
    """KITTI marks regions that it has not labelled, and a detection mostly inside one does not count."""
    return region.category == DONT_CARE and share_inside(detection.box, region.box) > LEAST_OVERLAP


def share_inside(box: Box | None, region: Box | None) -> float:
    if not (box and region and box.area):
        return 0.0
    return intersections(box, region).item() / box.area
