"""A file that grows as a stream runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from viewpoint.errors import SvpError
from viewpoint.running.atomic import locked, naming_full_disk, shortened


@contextmanager
def appending(path: Path, header: str, start: str) -> Iterator[TextIO]:
    """A stream cannot be played again, so its rows go straight to the end of a file of the same kind of rows.

    Such a file has that `header` or, where there is none, that `start`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_name(shortened(f".{path.name}", ".lock")), path), naming_full_disk(path):
        with path.open("a+b") as earlier:
            if size := earlier.tell():
                earlier.seek(0)
                if not earlier.readline(2**20).startswith((header or start).encode()):
                    raise SvpError(
                        f"{path}: it holds another kind of rows, and will not be added to; name another file"
                    )
                earlier.seek(size - 1)
                earlier.write(b"" if earlier.read(1) == b"\n" else b"\n")
        with path.open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
            print("" if size else header, end="", file=file, flush=True)
            yield file
