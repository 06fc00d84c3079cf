"""COCO JSON files of boxes, with or without keypoints."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.photo import picture_finder
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

Entry = dict[str, Any]
Item = TypeVar("Item")
HIDDEN, VISIBLE = 1, 2  # a keypoint's flags
# A detector's results list names no categories, and these are COCO's own vehicles.
STANDARD_CATEGORIES = [{"id": 3, "name": "car"}, {"id": 6, "name": "bus"}, {"id": 8, "name": "truck"}]


def read_coco(path: Path, images: Path, make: Callable[[Annotation, Entry, Entry], Item]) -> list[Item]:
    """`make` gets each object, its entry and its category's. Crowds are left out."""
    try:
        coco, find = json.loads(path.read_bytes()), picture_finder(images)
        whole = coco if isinstance(coco, dict) else {"annotations": coco, "categories": STANDARD_CATEGORIES}
        files = {image["id"]: str(image["file_name"]) for image in coco["images"]} if whole is coco else None
        categories, items = {category["id"]: category for category in whole.get("categories", ())}, []
        for number, entry in enumerate(whole["annotations"], 1):
            if not entry.get("iscrowd"):
                name = str(find(str(entry["image_id"]))) if files is None else files[entry["image_id"]]
                picture = Path(name) if files is None else images / name.replace("\\", "/")
                (x, y, width, height), kind = map(float, entry["bbox"]), entry.get("category_id", "")
                category, score = categories.get(kind, {}), float(entry["score"]) if "score" in entry else None
                found = Detection(Box(x, y, x + width, y + height), str(category.get("name", kind)).lower(), score)
                source = Source(name, picture, f"{path}, annotation {number}")
                items.append(make(Annotation(source, found), entry, category))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SvpError(f"{path}: not a COCO file: {cause_of(error)}") from error
    return items
