"""Keypoint labels in COCO JSON, and PCK and APK against them."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from predict import Keypoint, Prediction, Predictor
from predict.batch import predict_labels
from predict.coco import VISIBLE
from viewpoint.boxes import Box
from viewpoint.errors import SvpError, cause_of
from viewpoint.keypoints import tidy_name
from viewpoint.labels import Label

# A keypoint is right within this share of its box's longer side.
RADIUS = 0.1


@dataclass(frozen=True)
class Marked:
    label: Label
    visible: Mapping[str, tuple[float, float]]

    def is_near(self, name: str, guess: Keypoint) -> bool:
        assert self.label.box
        reach = RADIUS * max(self.label.box.width, self.label.box.height)
        return name in self.visible and bool(np.hypot(*np.subtract(self.visible[name], guess[:2])) <= reach)


@dataclass(frozen=True)
class KeypointScore:
    count: int  # of visible labels
    pck: float  # percentages
    apk: float


def read_keypoint_labels(path: Path, images: Path | None = None) -> list[Marked]:
    """File names are relative to `images`, by default the file's folder."""
    try:
        coco = json.loads(path.read_bytes())
        files = {image["id"]: str(image["file_name"]) for image in coco["images"]}
        names = {kind["id"]: list(map(tidy_name, kind.get("keypoints", ()))) for kind in coco["categories"]}
        marked = []
        for number, entry in enumerate(coco["annotations"], 1):
            if entry.get("keypoints") and not entry.get("iscrowd"):
                (x, y, width, height), image = map(float, entry["bbox"]), files[entry["image_id"]]
                source, box = (images or path.parent) / image.replace("\\", "/"), Box(x, y, x + width, y + height)
                points = np.array(entry["keypoints"], float).reshape(len(own := names[entry["category_id"]]), 3)
                visible = {name: (u, v) for name, (u, v, shown) in zip(own, points, strict=True) if shown == VISIBLE}
                marked.append(Marked(Label(image, source, box, place=f"{path}, annotation {number}"), visible))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else cause_of(error)
        raise SvpError(f"{path}: not a COCO keypoint file: {cause}") from error
    return marked


def evaluate_keypoints(predictor: Predictor, marked: Sequence[Marked]) -> tuple[dict[str, KeypointScore], int]:
    """The scores, and how many objects could not be predicted and are left out of them."""
    results = (result for _, result in predict_labels(predictor, [own.label for own in marked], keypoints=True))
    pairs = [(own, view.keypoints) for own, view in zip(marked, results, strict=True) if isinstance(view, Prediction)]
    return score_keypoints(pairs), len(marked) - len(pairs)


def score_keypoints(pairs: Sequence[tuple[Marked, Mapping[str, Keypoint]]]) -> dict[str, KeypointScore]:
    """For each keypoint that is both labelled and predicted, and then their `mean`."""
    names = [name for name in (pairs[0][1] if pairs else ()) if any(name in truth.visible for truth, _ in pairs)]
    if not names:
        raise SvpError("there is nothing to score: no visible label has the name of a predicted keypoint")
    scores = {}
    for name in names:
        hits = [truth.is_near(name, guesses[name]) for truth, guesses in pairs if name in truth.visible]
        scores[name] = KeypointScore(len(hits), 100 * float(np.mean(hits)), _apk(name, pairs, len(hits)))
    pck, apk = np.mean([(own.pck, own.apk) for own in scores.values()], axis=0).tolist()
    return scores | {"mean": KeypointScore(sum(own.count for own in scores.values()), pck, apk)}


def _apk(name: str, pairs: Sequence[tuple[Marked, Mapping[str, Keypoint]]], labelled: int) -> float:
    """Every guess is a detection. In order of score, each claims at most one label in its picture."""
    unclaimed = defaultdict(list)
    for truth, _ in pairs:
        unclaimed[truth.label.path].append(truth)
    hits = []
    for truth, guesses in sorted(pairs, key=lambda pair: -pair[1][name].score):
        others = unclaimed[truth.label.path]
        hits.append((found := next((own for own in others if own.is_near(name, guesses[name])), None)) is not None)
        if found:
            others.remove(found)
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return 100 * float(np.maximum.accumulate(precision[::-1])[::-1] @ hits / labelled)
