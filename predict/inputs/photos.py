"""Photos by name, in folders at any depth, or in a list. Each is yielded as it is found."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from predict.photo import SUFFIXES
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.labels import Label
from viewpoint.running.terminal import log


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def find_photos(paths: Iterable[Path], leave_out: Path | None = None) -> Iterator[Label]:
    """The files named, and the pictures at any depth in the folders named, but for the folder `leave_out`."""
    for path in paths:
        found = _walk(path, leave_out and leave_out.resolve()) if path.is_dir() else iter([Label(str(path), path)])
        yield next(found, Label(str(path), path, problem="there are no pictures in this folder"))
        yield from found


def read_path_list(path: Path) -> Iterator[Path]:
    """A path a line, relative to the working folder. '-' is standard input."""
    source = sys.stdin.fileno() if path == Path("-") else path
    with open(source, encoding="utf-8-sig", errors="surrogateescape") as lines:  # noqa: PTH123
        for line in lines:
            if "\0" in line:
                raise SvpError(f"{path}: not a UTF-8 text file with a path on each line")
            if name := line.strip().strip('"'):
                yield Path(name.replace("\\", "/"))


def picture_finder(folder: Path) -> Callable[[str], Path]:
    """From a name without its suffix to the picture in `folder`. A number need not have its leading zeros."""

    @cache
    def pictures(parent: Path) -> dict[str, Path]:
        found = sorted(filter(is_picture, parent.glob("*")))
        return {path.stem.lstrip("0"): path for path in found if path.stem.isdigit()} | {p.stem: p for p in found}

    return lambda name: pictures((path := folder / name).parent).get(path.name, path)


def _walk(root: Path, leave_out: Path | None) -> Iterator[Label]:
    skipped = 0
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append):
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith(".") and Path(folder, name).resolve() != leave_out
        )
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if is_picture(path):
                yield Label(str(path), path)
            else:
                skipped += 1
    yield from (Label(error.filename, Path(error.filename), problem=cause_of(error)) for error in unreadable)
    if skipped:
        log.info("%s: skipped %d files that are not pictures", root, skipped)
