"""Clips: video files, and folders of frames."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from predict.inputs.photos import is_picture
from viewpoint.formats.labels import Label

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".ts", ".mts", ".3gp"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")


def find_clips(paths: Iterable[Path], leave_out: Path | None = None) -> Iterator[Label]:
    """The files named and, at any depth in the folders named, each video file and each folder with pictures."""
    for path in paths:
        found = list(_walk(path, leave_out and leave_out.resolve())) if path.is_dir() else [path]
        yield from (Label(str(clip), clip) for clip in found)
        if not found:
            yield Label(str(path), path, problem="there are no videos or frames in this folder")


def source_name(source: Path) -> str:
    """What the files made from a photo, a video or a folder of frames are named after."""
    return source.resolve().name if source.is_dir() else source.stem


def frame_paths(folder: Path) -> list[Path]:
    """In the order of their numbers, so that frame 10 follows frame 9."""
    pictures = filter(is_picture, folder.iterdir())
    return sorted(pictures, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name.lower()))


def _walk(folder: Path, leave_out: Path | None) -> Iterator[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    if any(map(is_picture, entries)):
        yield folder
    for path in entries:
        if path.is_dir() and not path.is_symlink() and path.resolve() != leave_out:
            yield from _walk(path, leave_out)
        elif is_video(path):
            yield path
