"""Photos and clips by name, in folders at any depth, or in a list. Each is yielded as it is found."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from predict.jobs.outcomes import Request
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.address import URL, Address
from viewpoint.formats.photo import is_picture
from viewpoint.formats.records import Failure, Source
from viewpoint.running.folders import walk
from viewpoint.running.outputs import Outputs
from viewpoint.running.terminal import log

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".ts", ".mts", ".3gp"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def find_photos(paths: Iterable[Path], as_clips: bool = False, videos: bool = False) -> Iterator[Request | Failure]:
    """The files named, and the pictures in the folders named or, `as_clips`, their videos and folders of pictures.

    A video that is named is a failure unless `videos` are expected.
    """
    for path in paths:
        if path.is_dir():
            found, wanted = _search(path, as_clips), "videos or frames" if as_clips else "pictures"
            yield next(found, Failure(Source.at(path), f"there are no {wanted} in this folder"))
            yield from found
        elif is_video(path) and not videos:
            yield Failure(Source.at(path), "a video; give it to `python -m predict` by name, or with --video")
        else:
            yield Request(Source.at(path))


def read_path_list(path: Path) -> Iterator[Path]:
    """A path a line, relative to the working folder. '-' is standard input."""
    source = sys.stdin.fileno() if path == Path("-") else path
    with open(source, encoding="utf-8-sig", errors="surrogateescape") as lines:  # noqa: PTH123
        for line in lines:
            if "\0" in line:
                raise SvpError(f"{path}: not a UTF-8 text file with a path on each line")
            if URL.fullmatch(name := line.strip().strip('"')):
                raise SvpError(f"{path}: {Address(name)} is a stream; give it to `python -m predict` by itself")
            if name:
                yield Path(name.replace("\\", "/"))


def _search(root: Path, as_clips: bool) -> Iterator[Request | Failure]:
    skipped, unreadable = Counter[str](), list[OSError]()
    for folder, files in walk(root, unreadable.append):
        outputs, pictures, videos = Outputs(folder), [], []
        for path in files:
            if outputs.owns(path):
                skipped["files that SVP made"] += 1
            elif is_picture(path):
                pictures.append(path)
            elif is_video(path) and as_clips:
                videos.append(path)
            else:
                skipped["videos, which need --video" if is_video(path) else "files that are not pictures"] += 1
        yield from (Request(Source.at(path)) for path in ([folder] if as_clips and pictures else pictures) + videos)
    yield from (Failure(Source.at(Path(error.filename)), cause_of(error)) for error in unreadable)
    for kind, count in skipped.items():
        log.info("%s: skipped %d %s", root, count, kind)
