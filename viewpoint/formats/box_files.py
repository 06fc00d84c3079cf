"""Boxes from another detector or a dataset, in whichever format the file has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from viewpoint.errors import SvpError, message_of
from viewpoint.formats import kitti, yolo
from viewpoint.formats.coco import Coco, name_of
from viewpoint.formats.photo import is_picture, picture_finder
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import read_words
from viewpoint.running.folders import walk

PICTURE_FOLDERS = kitti.FOLDERS | {"labels": "images"}


@dataclass
class BoxFiles:
    objects: list[Annotation | Failure] = field(default_factory=list)
    pictures: list[Source] = field(default_factory=list)  # all that they speak of, with objects or without
    image_ids: dict[Path, object] = field(default_factory=dict)  # COCO's
    category_ids: dict[str, object] = field(default_factory=dict)  # by name


def read_box_files(path: Path, images: Path | None = None) -> BoxFiles:
    """COCO JSON, or YOLO or KITTI text: one file, or a folder of them at any depth, as datasets are exported."""
    path.stat()  # names a path that is not there
    root, files = (path, _label_files(path)) if path.is_dir() else (path.parent, [path])
    found, schemas, finders = BoxFiles(), cache(yolo.Schema.near), cache(picture_finder)
    for file in files:
        if file.suffix.lower() == ".json":
            _add_coco(found, Coco.read(file, images or file.parent))
        else:
            within = file.parent.relative_to(root)
            folders = (
                (images / part for part in (Path(*within.parts[at:]) for at in range(len(within.parts) + 1)))
                if images
                else ()
            )
            folder = next(filter(Path.is_dir, folders), images) or _twin(file.parent)
            _add_text(found, file, finders(folder), schemas)
    return found


def _add_coco(found: BoxFiles, coco: Coco) -> None:
    found.objects += [item for item, _ in coco.objects()]
    found.pictures += coco.pictures.values()
    found.image_ids |= {picture.path: number for number, picture in coco.pictures.items()}
    found.category_ids |= {name_of(category): number for number, category in coco.categories.items() if number != ""}


def _add_text(found: BoxFiles, file: Path, find: Callable[[str], Path], schemas: Callable[[Path], yolo.Schema]) -> None:
    try:
        lines = read_words(file)
    except (SvpError, OSError) as error:
        found.objects.append(Failure(Source.at(file), message_of(error).removeprefix(str(file)).lstrip(",: ")))
        return
    if kitti.is_labels(lines):
        found.objects += (objects := list(kitti.parse_objects(lines, file.stem, find)))
        found.pictures.append(objects[0].source)
    else:
        found.objects += yolo.parse_objects(lines, find(file.stem), schema := schemas(file.parent))
        found.pictures.append(Source.at(find(file.stem)))
        found.category_ids |= {name: number for number, name in schema.names.items()}


def _label_files(root: Path) -> list[Path]:
    """The text in folders named for labels, if there are any; else any text; else JSON."""
    files = [file for _, files in walk(root) for file in files if not _is_note(file)]
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    in_folders = [file for file in texts if set(file.relative_to(root).parts) & set(PICTURE_FOLDERS)]
    return (
        in_folders
        or _with_pictures(texts, files)
        or [file for file in files if file.suffix.lower() == ".json"]
        or texts
    )


def _with_pictures(texts: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    """Where labels lie beside their pictures, text in other folders is something else, such as a list of a split."""
    folders = {file.parent for file in files if is_picture(file)}
    return [file for file in texts if not folders or file.parent in folders]


def _is_note(file: Path) -> bool:
    return file.name in yolo.NAME_LISTS or file.name.lower().startswith(("readme", "license", "licence"))


def _twin(labels: Path) -> Path:
    """labels/val goes with images/val, and label_2 with image_2. Otherwise the pictures lie beside the labels."""
    parts = labels.parts if set(labels.parts) & set(PICTURE_FOLDERS) else labels.resolve().parts
    levels = (at for at in reversed(range(len(parts))) if parts[at] in PICTURE_FOLDERS)
    twins = (Path(*parts[:at], PICTURE_FOLDERS[parts[at]], *parts[at + 1 :]) for at in levels)
    return next(filter(Path.is_dir, twins), labels)
