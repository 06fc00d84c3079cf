"""Boxes from another detector or a dataset, in whichever format the file has."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from predict.inputs import yolo
from predict.inputs.photos import picture_finder
from viewpoint.errors import SvpError
from viewpoint.formats import kitti
from viewpoint.formats.coco import read_coco
from viewpoint.formats.labels import VEHICLES, Label, read_labels
from viewpoint.formats.table import read_words
from viewpoint.running.terminal import log

PICTURE_FOLDERS = kitti.FOLDERS | {"labels": "images"}


def read_boxes(path: Path | str, images: Path | None = None, classes: Collection[str] = ()) -> list[Label]:
    """From our CSV, COCO JSON, or a file or folder of YOLO or KITTI text.

    Without `classes`, every row of a CSV file is kept, and of the others the vehicles, if any class is named so.
    """
    path, wanted = Path(path), {name.lower() for name in classes}
    if path.is_file() and path.suffix.lower() != ".json" and not _is_text_format(path):
        labels = read_labels(path)
        labels = [replace(own, path=images / own.image.replace("\\", "/")) for own in labels] if images else labels
    else:
        labels = [label for label in read_objects(path, images) if label.category != kitti.DONT_CARE]
        wanted = wanted or {label.category for label in labels} & set(VEHICLES)
    kept = [
        label for label in labels if not wanted or label.category in wanted or (label.problem and not label.category)
    ]
    if not kept:
        found = ", ".join(sorted({label.category for label in labels}))
        raise SvpError(f"{path}: holds no boxes" + (f" of those classes, only of {found}" if found else ""))
    if len(kept) < len(labels):
        log.info("%s: skipped %d boxes of other classes; --classes chooses them", path, len(labels) - len(kept))
    return kept


def read_objects(path: Path, images: Path | None = None) -> list[Label]:
    """Every object in a COCO file, or in a file or folder of YOLO or KITTI text."""
    if path.suffix.lower() == ".json":
        folder = images or path.parent
        return read_coco(path, folder, picture_finder(folder), lambda label, *_: label)
    path = next((path / name for name in PICTURE_FOLDERS if (path / name).is_dir()), path)
    path.stat()  # names a path that is not there
    root, files = (path, sorted(path.rglob("*"))) if path.is_dir() else (path.parent, [path])
    files = [
        own for own in files if own.suffix.lower() == ".txt" and own.name != yolo.NAMES_FILE and own.name[0] != "."
    ]
    find, names = picture_finder(images or _picture_folder(root)), cache(yolo.read_class_names)

    def objects(file: Path) -> Iterator[Label]:
        _, words = next(read_words(file), ("", []))
        if len(words) >= kitti.OBJECT_WORDS[0] and any(word.isalpha() or "_" in word for word in words[:3]):
            return kitti.read_objects(file, lambda name: find(str(file.parent.relative_to(root) / name)))
        return yolo.read_objects(file, find(str(file.relative_to(root).with_suffix(""))), names(file.parent))

    return [label for file in files for label in objects(file)]


def _is_text_format(path: Path) -> bool:
    """A CSV file may be called .txt too, but it names its columns."""
    return path.suffix.lower() == ".txt" and not any("x1" in "".join(words).lower() for _, words in read_words(path))


def _picture_folder(labels: Path) -> Path:
    """labels/val goes with images/val, and label_2 with image_2. Otherwise the pictures lie beside the labels."""
    parts = labels.parts if set(labels.parts) & set(PICTURE_FOLDERS) else labels.resolve().parts
    for at in reversed(range(len(parts))):
        if (
            parts[at] in PICTURE_FOLDERS
            and (twin := Path(*parts[:at], PICTURE_FOLDERS[parts[at]], *parts[at + 1 :])).is_dir()
        ):
            return twin
    return labels
