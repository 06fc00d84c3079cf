"""COCO JSON files of boxes, with or without keypoints."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.photo import picture_finder
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import read_text
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

Entry = dict[str, Any]
HIDDEN, VISIBLE = 1, 2  # a keypoint's flags


@dataclass(frozen=True)
class Coco:
    """Annotations, or a detector's results. Those name no pictures and no categories, so their numbers stand in."""

    path: Path
    pictures: dict[object, Source]  # by id
    categories: dict[object, Entry]
    entries: list[Entry]

    @classmethod
    def read(cls, path: Path, folder: Path) -> "Coco":
        """`folder` holds the pictures."""
        try:
            whole, find = json.loads(read_text(path), parse_float=_number), picture_finder(folder)
            if isinstance(whole, list):
                names = {number: str(find(str(number))) for number in (entry["image_id"] for entry in whole)}
                pictures = {number: Source(name, Path(name)) for number, name in names.items()}
                whole = {"annotations": whole}
            else:
                names = {image["id"]: str(image["file_name"]) for image in whole["images"]}
                pictures = {number: Source(name, folder / name.replace("\\", "/")) for number, name in names.items()}
            categories = {
                kind: {"id": kind} for kind in (entry.get("category_id", "") for entry in whole["annotations"])
            }
            categories |= {category["id"]: category for category in whole.get("categories", ())}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SvpError(f"{path}: not a COCO file: {cause_of(error)}") from error
        return cls(path, pictures, categories, whole["annotations"])

    def objects(self) -> Iterator[tuple[Annotation | Failure, Entry]]:
        """Each with its entry. Crowds are left out."""
        for number, entry in enumerate(self.entries, 1):
            if entry.get("iscrowd"):
                continue
            source = Source("", self.path, f"{self.path}, annotation {number}")
            category = name_of(self.categories[entry.get("category_id", "")])
            try:
                picture = self.pictures[entry["image_id"]]
                source = Source(picture.name, picture.path, source.place)
                (x, y, width, height), score = map(float, entry["bbox"]), entry.get("score")
                found = Detection(Box(x, y, x + width, y + height), category, score if score is None else float(score))
                yield Annotation(source, found), entry
            except (ValueError, KeyError, TypeError) as error:
                yield Failure(source, f"not a COCO box: {cause_of(error)}", Detection(category=category)), entry


def _number(text: str) -> float:
    """Ids that have been through an array of floats are still whole numbers."""
    return int(value) if (value := float(text)).is_integer() else value


def name_of(category: Entry) -> str:
    return str(category.get("name", category["id"])).lower()
