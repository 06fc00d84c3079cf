"""YOLO text: a file for each picture, with a class, a centre and a size, as shares of the picture, on each line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.photo import upright_size
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import Lines, read_text
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

WORDS = (5, 6)  # without and with a score
NAMES_FILE = "classes.txt"


def read_class_names(folder: Path) -> list[str]:
    path = next(filter(Path.is_file, (folder / NAMES_FILE, folder.parent / NAMES_FILE)), None)
    return [line.strip().lower() for line in read_text(path).splitlines() if line.strip()] if path else []


def parse_objects(lines: Lines, picture: Path, names: Sequence[str]) -> Iterator[Annotation | Failure]:
    size = None
    for place, words in lines:
        source = Source.at(picture, place)
        try:
            kind, x, y, width, height, *score = (float(word.replace(",", ".")) for word in words)
            if len(words) not in WORDS or not 0 <= max(x, y, width, height) <= 2:
                raise ValueError(place)
            size = size or upright_size(picture)
            box = Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2).scaled(*size)
            category = names[int(kind)] if 0 <= kind < len(names) else f"{kind:g}"
            yield Annotation(source, Detection(box.rounded(2), category, max(score, default=None)))
        except ValueError:
            yield Failure(source, "not a YOLO box: a class, then x, y, width and height from 0 to 1")
        except SvpError as error:
            yield Failure(source, str(error))
