"""The folder beside a model that lets a build resume, and lets a rebuild encode only what is new."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewpoint.running.atomic import atomic_path


def digest(contents: str | bytes) -> str:
    return hashlib.sha256(contents.encode() if isinstance(contents, str) else contents).hexdigest()[:16]


@dataclass(frozen=True)
class Cache:
    """Named arrays."""

    folder: Path
    key: str  # stands for everything that they depend on but their names

    def load(self, name: str) -> np.ndarray | None:
        """Memory-mapped; None if it is absent or damaged."""
        try:
            return np.asarray(np.load(self._path(name), mmap_mode="r"))
        except (OSError, ValueError, EOFError):
            return None

    def __getitem__(self, name: str) -> np.ndarray:
        return np.load(self._path(name))

    def __setitem__(self, name: str, array: np.ndarray) -> None:
        np.save(contents := io.BytesIO(), array)  # writing for itself, NumPy would not say that a disk is full
        with atomic_path(self._path(name)) as partial:
            partial.write_bytes(contents.getbuffer())

    def keep_only(self, names: list[str]) -> None:
        for path in set(self.folder.glob("[0-9a-f]" * len(self.key) + "-*.npy")) - set(map(self._path, names)):
            path.unlink()

    def _path(self, name: str) -> Path:
        return self.folder / f"{self.key}-{name}.npy"
