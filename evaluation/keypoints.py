"""Keypoint labels in COCO JSON, and PCK and APK against them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluation.metrics import average_precision
from predict import Keypoint, Predictor
from predict.jobs.outcomes import predict_requests, reported, requests_for, view_of
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.coco import VISIBLE, Coco, Entry
from viewpoint.formats.records import Annotation, Failure
from viewpoint.geometry.keypoints import tidy_name

# A keypoint is right within this share of its box's longer side.
RADIUS = 0.1


@dataclass(frozen=True)
class KeypointLabel:
    label: Annotation
    visible: Mapping[str, tuple[float, float]]

    def is_near(self, name: str, guess: Keypoint) -> bool:
        assert self.label.detection.box
        reach = RADIUS * max(self.label.detection.box.width, self.label.detection.box.height)
        return name in self.visible and bool(np.hypot(*np.subtract(self.visible[name], guess[:2])) <= reach)


@dataclass(frozen=True)
class KeypointScore:
    count: int  # of visible labels
    pck: float  # percentages
    apk: float


def read_keypoint_labels(path: Path, images: Path | None = None) -> list[KeypointLabel]:
    """File names are relative to `images`, by default the file's folder."""
    coco = Coco.read(path, images or path.parent)

    def marked(label: Annotation | Failure, entry: Entry) -> KeypointLabel:
        if isinstance(label, Failure):
            raise SvpError(str(label))
        try:
            names = list(map(tidy_name, coco.categories[entry.get("category_id", "")]["keypoints"]))
            points = dict(zip(names, np.array(entry["keypoints"], float).reshape(len(names), 3), strict=True))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SvpError(f"{label.source.place}: not COCO keypoints: {cause_of(error)}") from error
        return KeypointLabel(label, {name: (u, v) for name, (u, v, flag) in points.items() if flag == VISIBLE})

    if not (objects := [marked(label, entry) for label, entry in coco.objects() if entry.get("keypoints")]):
        raise SvpError(f"{path}: not a COCO file with keypoints")
    return objects


def evaluate_keypoints(predictor: Predictor, marked: Sequence[KeypointLabel]) -> tuple[dict[str, KeypointScore], int]:
    """The scores, and how many objects could not be predicted and are left out of them."""
    outcomes = predict_requests(predictor, requests_for(truth.label for truth in marked), keypoints=True)
    views = map(view_of, reported(outcomes, len(marked)))
    pairs = [(truth, view.keypoints) for truth, view in zip(marked, views, strict=True) if view]
    return score_keypoints(pairs), len(marked) - len(pairs)


def score_keypoints(pairs: Sequence[tuple[KeypointLabel, Mapping[str, Keypoint]]]) -> dict[str, KeypointScore]:
    """For each keypoint that is both labelled and predicted, and then their `mean`."""
    names = [name for name in (pairs[0][1] if pairs else ()) if any(name in truth.visible for truth, _ in pairs)]
    if not names:
        raise SvpError("there is nothing to score: no visible label has the name of a predicted keypoint")
    scores = {}
    for name in names:
        hits = [truth.is_near(name, guesses[name]) for truth, guesses in pairs if name in truth.visible]
        scores[name] = KeypointScore(len(hits), 100 * float(np.mean(hits)), _apk(name, pairs, len(hits)))
    pck, apk = np.mean([(score.pck, score.apk) for score in scores.values()], axis=0).tolist()
    return scores | {"mean": KeypointScore(sum(score.count for score in scores.values()), pck, apk)}


def _apk(name: str, pairs: Sequence[tuple[KeypointLabel, Mapping[str, Keypoint]]], labelled: int) -> float:
    """Every guess is a detection. In order of score, each claims at most one label in its picture."""
    unclaimed = defaultdict(list)
    for truth, _ in pairs:
        unclaimed[truth.label.source.path].append(truth)
    hits = []
    for truth, guesses in sorted(pairs, key=lambda pair: -pair[1][name].score):
        others = unclaimed[truth.label.source.path]
        hits.append(
            (found := next((other for other in others if other.is_near(name, guesses[name])), None)) is not None
        )
        if found:
            others.remove(found)
    return average_precision(np.cumsum(hits) / np.arange(1, len(hits) + 1), hits, labelled)
