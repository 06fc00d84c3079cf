"""Who owns an output: SVP replaces or removes a file only if it wrote that file, and nobody has changed it since."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.running.atomic import PARTIAL, atomic_path, shortened

LEDGER = ".svp-outputs"


class Outputs:
    """What SVP has written in a folder, by a hidden ledger there. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self._origins: dict[tuple[str, int, int], str] = {}  # by name, size and time
        self._names: dict[str, str] = {}  # by origin
        self._claimed, self._tried = set[str](), Counter[str]()
        with suppress(OSError), (folder / LEDGER).open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):  # cut short by a kill
                    name, size, time, origin = json.loads(line)
                    self._origins[name, size, time], self._names[origin] = origin, name

    def owns(self, path: Path) -> bool:
        return self.origin_of(path) is not None

    def origin_of(self, path: Path) -> str | None:
        """What a file was made from. None if it is not SVP's."""
        try:
            return self._origins.get(self._stamp(path, path)) if self._origins else None
        except (OSError, ValueError):
            return None

    def made_from(self, origin: str) -> Path | None:
        path = self.folder / self._names.get(origin, "")
        return path if self.origin_of(path) == origin else None

    def check(self, path: Path) -> None:
        if os.path.lexists(path) and not self.owns(path):
            raise SvpError(f"{path}: SVP did not write it as it is now, and will not replace it; move it away first")

    def claim(self, wanted: Path, origin: str) -> Path:
        """The file made earlier from `origin`, else the first free one of NAME.jpg, NAME-2.jpg and so on."""
        if (path := self.made_from(origin)) and path.parent == wanted.parent:
            return path
        with self._lock:
            while True:
                self._tried[key := str(wanted).lower()] += 1
                number = f"-{self._tried[key]}" if self._tried[key] > 1 else ""
                path = wanted.with_name(shortened(wanted.stem, number + wanted.suffix))
                if str(path).lower() not in self._claimed and not os.path.lexists(path):
                    self._claimed.add(str(path).lower())
                    return path

    @contextmanager
    def writing(self, path: Path, origin: str = "") -> Iterator[Path]:
        """As `atomic_path`, but it raises SvpError rather than replace what is not SVP's."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self.check(path)
        for leftover in self._leftovers:
            if leftover.name.startswith(f".{path.name}."[:200]):
                leftover.unlink(missing_ok=True)
        with atomic_path(path, self.folder) as partial:
            yield partial
            self.check(path)
            # Entered before the file takes its name, so that no kill can leave it without an owner.
            stamp = self._stamp(path, partial)
            with self._lock, (self.folder / LEDGER).open("a") as ledger:
                ledger.write("\n" + json.dumps([*stamp, origin]))
                self._origins[stamp], self._names[origin] = origin, stamp[0]

    def remove(self, path: Path) -> None:
        if self.owns(path):
            path.unlink()

    @cached_property
    def _leftovers(self) -> list[Path]:
        """What killed runs left half written."""
        return list(self.folder.glob(f".{PARTIAL}"))

    def _stamp(self, path: Path, contents: Path) -> tuple[str, int, int]:
        status = contents.lstat()
        return path.relative_to(self.folder).as_posix(), status.st_size, status.st_mtime_ns


def named_after(source: Path, suffix: str) -> str:
    """For what is made from a photo, a video or a folder of frames."""
    return shortened(source.resolve().name if source.is_dir() else source.stem, suffix)


def one_name(source: Path, folder: Path) -> str:
    """The same however a path is spelt, and after it and the folder have been moved together."""
    return os.path.relpath(os.path.realpath(str(source).replace("\0", "")), folder.resolve())
