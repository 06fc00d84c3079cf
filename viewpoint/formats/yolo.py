"""YOLO text: a file for each picture, with a class and a box or an outline, as shares of the picture, on each line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.photo import upright_size
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import Lines, read_text
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels")
LEVELS_UP = 3  # from dataset/labels/train to dataset, and one more


@dataclass(frozen=True)
class Schema:
    """What a dataset says of its label files."""

    names: dict[int, str] = field(default_factory=dict)
    keypoint_values: int = 0  # that follow each box

    @classmethod
    def near(cls, folder: Path) -> "Schema":
        """From the nearest list of names, or Ultralytics' YAML file, in a folder of labels or above it."""
        for parent in [folder, *folder.resolve().parents[:LEVELS_UP]]:
            for path in filter(Path.is_file, map(parent.joinpath, NAME_LISTS)):
                return cls(dict(enumerate(filter(None, map(str.strip, read_text(path).lower().splitlines())))))
            for path in sorted(parent.glob("[!.]*.y*ml"), key=lambda path: (path.stem != "data", path)):
                if schema := cls._from_yaml(path):
                    return schema
        return cls()

    @classmethod
    def _from_yaml(cls, path: Path) -> "Schema | None":
        import yaml

        if b"names:" not in path.read_bytes():
            return None
        try:
            fields = yaml.load(read_text(path), yaml.BaseLoader)  # strings alone: a class may be called `no`
            names = fields.get("names", ())
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            count, values = map(int, fields.get("kpt_shape", (0, 0)))
            return cls({int(number): name.lower() for number, name in pairs}, count * values) if names else None
        except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
            raise SvpError(f"{path}: not a YOLO dataset's file: {cause_of(error)}") from error


def parse_objects(lines: Lines, picture: Path, schema: Schema) -> Iterator[Annotation | Failure]:
    """Rows of boxes, outlines, oriented boxes or poses, each of which may end in a score, a track, or both."""
    size = None
    for place, words in lines:
        source, category = Source.at(picture, place), ""
        try:
            kind, *numbers = (float(word.replace(",", ".")) for word in words)
            category = schema.names.get(int(kind), f"{kind:g}")
            box, rest = _shape(np.array(numbers), schema.keypoint_values)
            # Tracks count from 1, and are written without a point.
            track = int(rest.pop()) if rest and words[-1].isdecimal() and (rest[-1] > 1 or len(rest) > 1) else None
            if len(rest) > 1 or not all(-1 <= share <= 2 for share in (*box, *rest)):
                raise ValueError(place)
            size = size or upright_size(picture)
            yield Annotation(source, Detection(box.scaled(*size).rounded(2), category, max(rest, default=None), track))
        except (ValueError, OverflowError):
            yield Failure(source, "not a YOLO row: a class, then x, y, width and height, or an outline, from 0 to 1")
        except SvpError as error:
            yield Failure(source, str(error), Detection(category=category))


def _shape(numbers: np.ndarray, keypoint_values: int) -> tuple[Box, list[float]]:
    """The box, and the numbers that follow the shape."""
    x, y, width, height = numbers[:4]
    box, count = Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2), len(numbers)
    tracked = int(count > 4 and numbers[-1] >= 1 and numbers[-1] % 1 == 0)
    if keypoint_values and 0 <= count - 4 - keypoint_values <= 2:
        return box, numbers[4 + keypoint_values :].tolist()
    if count - tracked <= 5:
        return box, numbers[4:].tolist()
    end = 4 + (count - 4) // 3 * 3
    if _are_keypoints(numbers[4:end].reshape(-1, 3), box):
        return box, numbers[end:].tolist()
    end = (count - int(numbers[-1] > 1.5)) // 2 * 2
    points = numbers[:end].reshape(-1, 2)
    return Box(*points.min(axis=0), *points.max(axis=0)), numbers[end:].tolist()


def _are_keypoints(triples: np.ndarray, box: Box) -> bool:
    """Where no file says so: labels flag each with 0, 1 or 2, and a detector's many lie in or near their box."""
    if len(triples) and np.isin(triples[:, 2], (0, 1, 2)).all() and (triples[:, 2].max() == 2 or len(triples) > 3):
        return True
    shown, near = triples[triples[:, :2].any(axis=1), :2], box.grown(1.3)
    inside = ((near[:2] <= shown) & (shown <= near[2:])).all()
    # An outline's numbers are x and y in turn, so each is close to the one two places on.
    values = triples.ravel()
    by_twos, by_threes = (np.abs(values[step:] - values[:-step]).sum() for step in (2, 3))
    return bool(len(triples) > 3 and inside and by_threes < by_twos)
