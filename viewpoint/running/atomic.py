"""Files that are whole or absent, whenever their writer is killed."""

import errno
import glob
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from viewpoint.errors import SvpError

LONGEST_NAME = 255  # bytes
PARTIAL = f"*.{'[0-9a-f]' * 8}.[0-9]*.partial"  # how the names of unfinished files end


class DiskFullError(OSError):
    """There is no use in going on to the next file."""


@contextmanager
def atomic_path(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` on success. `scratch` is a folder on the same disk."""
    partial = (scratch or path.parent) / shortened(f".{path.name}", f".{os.urandom(4).hex()}.{os.getpid()}.partial")
    try:
        with naming_full_disk(path):
            yield partial
            if not partial.is_symlink():
                with partial.open("rb" if os.name == "posix" else "r+b") as written:  # a copy may be read-only
                    os.fsync(written.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Libraries name a temporary file, or none. HDF5 also fails as it closes, with the number only in its text."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            if getattr(error, "errno", None) == number or f"errno = {number}," in str(error):
                raise DiskFullError(number, os.strerror(number), str(path)) from error
        raise


def shortened(stem: str, ending: str) -> str:
    """A name that a file system takes."""
    while len(os.fsencode(stem + ending)) > LONGEST_NAME:
        stem = stem[:-1]
    return stem + ending


def locked(lock: Path, subject: Path) -> AbstractContextManager[object]:
    """Raises SvpError, about `subject`, if another run holds the lock."""
    from filelock import FileLock, Timeout  # slow to import

    try:
        return FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise SvpError(f"{subject}: another run is writing here; try again when it ends") from None


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, and clear away what a killed run or worker left half written."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / ".lock", folder):
        clear_leftovers(folder)
        yield
        clear_leftovers(folder)


def clear_leftovers(folder: Path, name: str = "") -> None:
    for leftover in folder.glob(f".{glob.escape(name)}{PARTIAL}"):
        leftover.unlink(missing_ok=True)
