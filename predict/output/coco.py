"""Keypoints as one COCO JSON file, which annotation tools open and `python -m evaluation` scores against."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TextIO

from predict.jobs.outcomes import Outcome, view_of
from predict.output.records import Extras, to_record
from viewpoint.formats.box_files import BoxFiles
from viewpoint.formats.coco import HIDDEN, VISIBLE, Entry

OUR_FIELDS = ("azimuth", "elevation", "tilt", "status")


class _Table:
    """Images or categories. Each keeps the id that it was given, unless another has taken that."""

    def __init__(self, given: Mapping[Any, object]) -> None:
        self.entries: dict[Hashable, Entry] = {}
        self._given, self._taken, reserved = given, set[object](), set(given.values())
        self._free = (number for number in count(1) if number not in reserved)

    def id_of(self, key: Hashable, **fields: Any) -> object:
        if key not in self.entries:
            number = (
                self._given[key] if key in self._given and self._given[key] not in self._taken else next(self._free)
            )
            self.entries[key] = {"id": number} | fields
            self._taken.add(number)
        return self.entries[key]["id"]


def write_coco(stream: TextIO, outcomes: Iterable[Outcome], names: Sequence[str], given: BoxFiles | None) -> None:
    """COCO has no place for a row that failed, so those are left out."""
    given = given or BoxFiles()
    images, categories, annotations = _Table(given.image_ids), _Table(given.category_ids), list[Entry]()
    for outcome in outcomes:
        if view := view_of(outcome):
            record, box, (width, height) = to_record(outcome, Extras(keypoints=names)), view.box, view.image_size
            points, kind = record["keypoints"], view.detection.category or view.category or "object"
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": images.id_of(
                        outcome.source.path, file_name=record["image"], width=width, height=height
                    ),
                    "category_id": categories.id_of(kind, name=kind, keypoints=list(points), skeleton=[]),
                    "bbox": [box.x1, box.y1, box.width, box.height],
                    "area": box.area,
                    "iscrowd": 0,
                    "keypoints": [value for point in points.values() for value in _triple(point)],
                    "num_keypoints": len(points),
                    "keypoint_scores": [point["score"] for point in points.values()],
                    "score": record["confidence"],
                }
                | {name: record[name] for name in OUR_FIELDS}
            )
    tables = {"images": list(images.entries.values()), "categories": list(categories.entries.values())}
    print(json.dumps({"info": {}, "annotations": annotations} | tables), file=stream)


def _triple(point: Entry) -> tuple[float, float, int]:
    return point["x"], point["y"], VISIBLE if point["visible"] else HIDDEN
