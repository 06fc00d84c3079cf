"""YOLO text: a file for each picture, with a class, a centre and a size, as shares of the picture, on each line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from predict.photo import upright_size
from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label
from viewpoint.formats.table import read_text, read_words
from viewpoint.geometry.boxes import Box

WORDS = (5, 6)  # without and with a score
NAMES_FILE = "classes.txt"


def read_class_names(folder: Path) -> list[str]:
    path = next((own / NAMES_FILE for own in (folder, folder.parent) if (own / NAMES_FILE).is_file()), None)
    return [line.strip().lower() for line in read_text(path).splitlines() if line.strip()] if path else []


def read_objects(path: Path, picture: Path, names: Sequence[str]) -> Iterator[Label]:
    size = None
    for place, words in read_words(path):
        label = Label(str(picture), picture, place=place)
        try:
            kind, x, y, width, height, *score = (float(word.replace(",", ".")) for word in words)
            if len(words) not in WORDS or not 0 <= max(x, y, width, height) <= 2:
                raise ValueError(place)
            size = size or upright_size(picture)
            box = Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2).scaled(*size)
            category = names[int(kind)] if 0 <= kind < len(names) else f"{kind:g}"
            yield replace(
                label, box=Box(*(round(edge, 2) for edge in box)), category=category, score=max(score, default=None)
            )
        except ValueError:
            yield replace(label, problem="not a YOLO box: a class, then x, y, width and height from 0 to 1")
        except SvpError as error:
            yield replace(label, problem=str(error))
