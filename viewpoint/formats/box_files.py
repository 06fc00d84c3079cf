"""Boxes from another detector or a dataset, in whichever format the file has."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from viewpoint.formats import kitti, yolo
from viewpoint.formats.coco import read_coco
from viewpoint.formats.photo import picture_finder
from viewpoint.formats.records import Annotation, Failure
from viewpoint.formats.table import read_words
from viewpoint.running.folders import walk

PICTURE_FOLDERS = kitti.FOLDERS | {"labels": "images"}


def read_objects(path: Path, images: Path | None = None) -> list[Annotation | Failure]:
    """Every object in a COCO file, or in a file or folder of YOLO or KITTI text."""
    if path.suffix.lower() == ".json":
        return read_coco(path, images or path.parent, lambda annotation, *_: annotation)
    path = next((path / name for name in PICTURE_FOLDERS if (path / name).is_dir()), path)
    path.stat()  # names a path that is not there
    root, files = (
        (path, [file for _, files in walk(path) for file in files]) if path.is_dir() else (path.parent, [path])
    )
    find, names = picture_finder(images or _picture_folder(root)), cache(yolo.read_class_names)

    def objects(file: Path) -> Iterator[Annotation | Failure]:
        if kitti.is_labels(lines := read_words(file)):
            return kitti.parse_objects(lines, file.stem, lambda name: find(str(file.parent.relative_to(root) / name)))
        return yolo.parse_objects(lines, find(str(file.relative_to(root).with_suffix(""))), names(file.parent))

    texts = (file for file in files if file.suffix.lower() == ".txt" and file.name != yolo.NAMES_FILE)
    return [item for file in texts for item in objects(file)]


def _picture_folder(labels: Path) -> Path:
    """labels/val goes with images/val, and label_2 with image_2. Otherwise the pictures lie beside the labels."""
    parts = labels.parts if set(labels.parts) & set(PICTURE_FOLDERS) else labels.resolve().parts
    places = (at for at in reversed(range(len(parts))) if parts[at] in PICTURE_FOLDERS)
    twins = (Path(*parts[:at], PICTURE_FOLDERS[parts[at]], *parts[at + 1 :]) for at in places)
    return next(filter(Path.is_dir, twins), labels)
