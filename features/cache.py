"""The folder beside a model that lets a build resume, and lets a rebuild encode only what is new."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from predict.model import FORMAT
from viewpoint.running.atomic import atomic_path


def digest(contents: str | bytes) -> str:
    return hashlib.sha256(contents.encode() if isinstance(contents, str) else contents).hexdigest()[:16]


def cache_folder(model: Path) -> Path:
    folder = model.with_name(f"{model.name}.cache")
    if model.exists() and not folder.exists():
        FORMAT.open(model).close()  # a mistyped name must not replace some other file
    return folder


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
        with atomic_path(self._path(name)) as partial, partial.open("wb") as file:
            np.save(file, array)

    def keep_only(self, names: list[str]) -> None:
        for path in set(self.folder.glob("*.npy")) - set(map(self._path, names)):
            path.unlink()

    def _path(self, name: str) -> Path:
        return self.folder / f"{self.key}-{name}.npy"
