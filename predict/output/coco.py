"""Keypoints as one COCO JSON file, which annotation tools open and `python -m evaluation` scores against."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from predict.jobs.outcomes import Outcome, view_of
from predict.output.records import Extras, to_record
from viewpoint.formats.coco import HIDDEN, VISIBLE

OUR_FIELDS = ("azimuth", "elevation", "tilt", "status")


def write_coco(stream: TextIO, outcomes: Iterable[Outcome], names: Sequence[str]) -> None:
    """COCO has no place for a row that failed, so those are left out."""
    images: dict[str, dict[str, Any]] = {}
    categories: dict[str, dict[str, Any]] = {}
    annotations: list[dict[str, Any]] = []
    for outcome in outcomes:
        if view := view_of(outcome):
            record, box, (width, height) = to_record(outcome, Extras(keypoints=names)), view.box, view.image_size
            image = {"id": len(images) + 1, "file_name": outcome.source.name, "width": width, "height": height}
            category = {"id": len(categories) + 1, "name": view.category or "object", "keypoints": list(view.keypoints)}
            points = record["keypoints"].values()
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": images.setdefault(outcome.source.name, image)["id"],
                    "category_id": categories.setdefault(view.category, category | {"skeleton": []})["id"],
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
    lists = {"images": list(images.values()), "annotations": annotations, "categories": list(categories.values())}
    print(json.dumps({"info": {}} | lists), file=stream)
