"""EPFL cars (Ozuysal et al. 2009): twenty cars on turntables, with the time of each photo."""

from collections.abc import Iterator
from pathlib import Path

from evaluation.readers.dataset import Dataset
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.records import Annotation, Source
from viewpoint.formats.table import read_words
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint

INDEX = "tripod-seq.txt"
SPLITS = {"all": slice(None), "train": slice(10), "test": slice(10, None)}


def find_root(path: Path) -> Path | None:
    folders = (path.parent,) if path.name == INDEX else (path, path / "tripod-seq", path / "epfl-gims08/tripod-seq")
    return next((folder for folder in folders if (folder / INDEX).is_file()), None)


def read(root: Path, split: str | None) -> Dataset:
    if (split := (split or "all").lower()) not in SPLITS:
        raise SvpError(f"EPFL cars has no split '{split}'; choose from {', '.join(SPLITS)}")
    try:
        return Dataset(f"EPFL cars, {split}", list(_labels(root, SPLITS[split])))
    except (ValueError, IndexError, TypeError, ZeroDivisionError) as error:
        raise SvpError(f"{root / INDEX}: it does not fit times.txt and the box files: {cause_of(error)}") from error


def _labels(root: Path, split: slice) -> Iterator[Annotation]:
    _, counts, [image_pattern], [box_pattern], full_turns, fronts, senses = _lines(root / INDEX)[:7]
    all_times = _lines(root / "times.txt")
    for car in range(len(counts))[split]:
        times, box_file = list(map(float, all_times[car])), root / (box_pattern % (car + 1))
        # Photos were not taken at even intervals, so angles come from times. Frames count from 1.
        rate = int(senses[car]) * 360 / (times[int(full_turns[car]) - 1] - times[0])
        front, boxes = times[int(fronts[car]) - 1], _lines(box_file)
        for frame in range(int(counts[car])):
            (x, y, width, height), image = map(float, boxes[frame]), image_pattern % (car + 1, frame + 1)
            box, azimuth = Box(x, y, x + width, y + height), rate * (times[frame] - front) % 360
            source = Source(image, root / image, f"{box_file}, line {frame + 1}")
            yield Annotation(source, Detection(box, "car"), Viewpoint(azimuth), group=str(car + 1))


def _lines(path: Path) -> list[list[str]]:
    return [words for _, words in read_words(path)]
