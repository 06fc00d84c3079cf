"""Keypoints as one COCO JSON file, which annotation tools open and `python -m evaluation` scores against."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from predict.batch import Outcome
from predict.output.records import Extras, to_record
from predict.prediction import Prediction

HIDDEN, VISIBLE = 1, 2
OUR_FIELDS = ("azimuth", "elevation", "tilt", "status")


def write_coco(stream: TextIO, outcomes: Iterable[Outcome], category: str, names: Sequence[str]) -> None:
    """COCO has no place for a row that failed, so those are left out."""
    images: dict[str, dict[str, Any]] = {}
    annotations: list[dict[str, Any]] = []
    for label, view in outcomes:
        if isinstance(view, Prediction):
            record, box, (width, height) = to_record((label, view), Extras(keypoints=names)), view.box, view.image_size
            new = {"id": len(images) + 1, "file_name": label.image, "width": width, "height": height}
            points = record["keypoints"].values()
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": images.setdefault(label.image, new)["id"],
                    "category_id": 1,
                    "bbox": [box.x1, box.y1, box.width, box.height],
                    "area": box.area,
                    "iscrowd": 0,
                    "keypoints": [v for p in points for v in (p["x"], p["y"], VISIBLE if p["visible"] else HIDDEN)],
                    "num_keypoints": len(points),
                    "keypoint_scores": [point["score"] for point in points],
                    "score": record["confidence"],
                }
                | {name: record[name] for name in OUR_FIELDS}
            )
    categories = [{"id": 1, "name": category or "object", "keypoints": list(names), "skeleton": []}]
    whole = {"info": {}, "images": list(images.values()), "annotations": annotations, "categories": categories}
    print(json.dumps(whole), file=stream)
