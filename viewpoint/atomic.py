"""Files that are whole or absent, whenever their writer is killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from viewpoint.errors import SvpError


@contextmanager
def atomic_path(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` on success. `scratch` is a folder on the same disk."""
    partial = (scratch or path.parent) / f".{path.name}.{os.getpid()}.partial"
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, and clear away what a killed run left half written."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise SvpError(f"{folder}: another run is writing here; try again when it ends") from None
    with lock:
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()
        yield
