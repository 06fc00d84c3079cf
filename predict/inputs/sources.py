"""Photos and clips by name, in folders at any depth, or in a list. Each is yielded as it is found."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from predict.jobs.outcomes import Request
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.photo import is_picture
from viewpoint.formats.records import Failure, Source
from viewpoint.running.folders import walk
from viewpoint.running.outputs import Outputs
from viewpoint.running.terminal import log

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".ts", ".mts", ".3gp"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def find_photos(paths: Iterable[Path], clips: bool = False) -> Iterator[Request | Failure]:
    """The files named, and the pictures in the folders named, or as `clips` their videos and folders of pictures."""
    for path in paths:
        found = _search(path, clips) if path.is_dir() else iter([Request(Source.at(path))])
        nothing = f"there are no {'videos or frames' if clips else 'pictures'} in this folder"
        yield next(found, Failure(Source.at(path), nothing))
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


def _search(root: Path, clips: bool) -> Iterator[Request | Failure]:
    drawings, others, unreadable = 0, 0, list[OSError]()
    for folder, files in walk(root, unreadable.append):
        outputs = Outputs(folder)
        given = [path for path in files if not outputs.owns(path)]
        pictures, videos = list(filter(is_picture, given)), list(filter(is_video, given)) * clips
        drawings, others = drawings + len(files) - len(given), others + len(given) - len(pictures) - len(videos)
        yield from (Request(Source.at(path)) for path in ([folder] if clips and pictures else pictures) + videos)
    yield from (Failure(Source.at(Path(error.filename)), cause_of(error)) for error in unreadable)
    for count, kind in ((drawings, "SVP made"), (others, "are not pictures")):
        if count:
            log.info("%s: skipped %d files that %s", root, count, kind)
