"""COCO JSON files of boxes, with or without keypoints."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.labels import Label
from viewpoint.geometry.boxes import Box

Entry = dict[str, Any]
Item = TypeVar("Item")
# A detector's results list names no categories, and these are COCO's own vehicles.
STANDARD_CATEGORIES = [{"id": 3, "name": "car"}, {"id": 6, "name": "bus"}, {"id": 8, "name": "truck"}]


def read_coco(
    path: Path, images: Path, picture: Callable[[str], Path], make: Callable[[Label, Entry, Entry], Item]
) -> list[Item]:
    """`make` gets each object's label, annotation and category. Crowds are left out.

    In a results list, which has no file names, `picture` finds a picture by its id.
    """
    try:
        coco = json.loads(path.read_bytes())
        whole = coco if isinstance(coco, dict) else {"annotations": coco, "categories": STANDARD_CATEGORIES}
        files = {own["id"]: str(own["file_name"]) for own in coco["images"]} if whole is coco else None
        categories, items = {own["id"]: own for own in whole.get("categories", ())}, []
        for number, entry in enumerate(whole["annotations"], 1):
            if not entry.get("iscrowd"):
                name = str(picture(str(entry["image_id"]))) if files is None else files[entry["image_id"]]
                source = Path(name) if files is None else images / name.replace("\\", "/")
                (x, y, width, height), kind = map(float, entry["bbox"]), entry.get("category_id", "")
                category = categories.get(kind, {"name": kind})
                label = Label(
                    name,
                    source,
                    Box(x, y, x + width, y + height),
                    place=f"{path}, annotation {number}",
                    category=str(category.get("name", kind)).lower(),
                    score=float(entry["score"]) if "score" in entry else None,
                )
                items.append(make(label, entry, category))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else cause_of(error)
        raise SvpError(f"{path}: not a COCO file: {cause}") from error
    return items
