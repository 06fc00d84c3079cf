"""The model file: an encoder, and a bank of unit rows labelled with viewpoints. docs/formats.md describes it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from predict.confidence import Calibration
from predict.search import FEWEST_INDEXED_ROWS, Index, products
from viewpoint.errors import SvpError
from viewpoint.formats.hdf5 import FileFormat, read_mesh, write_mesh
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.objects import Mesh

FORMAT = FileFormat("svp-model", version=1)
LABELS = np.dtype([("azimuth", "f4"), ("elevation", "f4"), ("cad", "i4"), ("view", "i4")])


@dataclass(frozen=True)
class Cad:
    """One of the CAD models behind a bank."""

    name: str
    distance: float  # of the camera that rendered it, in object diagonals
    fingerprint: str  # of its renders
    category: str = ""


@dataclass(frozen=True)
class Description:
    crop: Crop
    refine: bool  # average among close neighbours by default, or answer with plain 1-NN
    cads: list[Cad]
    recipe: dict[str, Any]  # how it was made; prediction does not read it
    keypoints: list[str] = field(default_factory=list)

    @property
    def categories(self) -> list[str]:
        """In the order of the encoder's tops, and of the bank's rows."""
        return list(dict.fromkeys(cad.category for cad in self.cads))


class Model:
    """An open model file. The bank is memory-mapped, so opening costs the same at any size."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Held open, so that a rebuild that replaces the file does not change this model.
        self._file = FORMAT.open(path)
        with FORMAT.reporting_damage(path):
            stored = json.loads(self._file.attrs["description"])
            cads = [Cad(**cad) for cad in stored["cads"]]
            self.description = Description(**stored | {"crop": Crop(**stored["crop"]), "cads": cads})
            self.calibration = Calibration(**json.loads(self._file.attrs.get("calibration", "{}")))
            self.labels: np.ndarray = self._mapped("labels")
            self.reduction: Floats | None = self._mapped("reduction") if "reduction" in self._file else None
            self.bank, self._encoder = self._mapped("bank"), self._mapped("encoder")
            self.keypoints: Floats | None = self._mapped("keypoints") if "keypoints" in self._file else None
            self.index = Index(self._mapped("cells"), self._mapped("centres")) if "cells" in self._file else None

    def close(self) -> None:
        self._file.close()

    def category(self, name: str | None) -> tuple[int, slice]:
        """A category's index and its rows of the bank. It needs no name if it is the only one."""
        names = [own.lower() for own in self.description.categories]
        if name is None and len(names) == 1:
            return 0, slice(None)
        if not name or name.lower() not in names:
            advice = f"choose {' or '.join(names)} with --category" if any(names) else "it has none; leave that out"
            raise SvpError(f"{self.path}: {f'no category is named {name}' if name else 'several categories'}: {advice}")
        cads = [number for number, cad in enumerate(self.description.cads) if cad.category.lower() == name.lower()]
        rows = np.flatnonzero(np.isin(self.labels["cad"], cads))
        return names.index(name.lower()), slice(rows[0], rows[-1] + 1)

    def encoder(self) -> bytes:
        return self._encoder.tobytes()

    def mesh(self, cad: int) -> Mesh:
        with FORMAT.reporting_damage(self.path):
            return read_mesh(self._file[f"meshes/{cad}"])

    def _mapped(self, name: str) -> np.ndarray:
        return _mapped(self.path, self._file[name])


def _mapped(path: Path, dataset: h5py.Dataset) -> np.ndarray:
    return np.asarray(np.memmap(path, dataset.dtype, "r", dataset.id.get_offset(), dataset.shape))


def write_model(
    path: Path,
    description: Description,
    encoder: bytes,
    reduction: Floats | None,
    labels: np.ndarray,
    rows: Iterable[Floats],
    meshes: Iterable[Mesh],
    keypoints: Floats | None = None,
) -> None:
    """`rows` yields the bank in blocks, in the order of `labels`, so it never has to fit in memory."""
    with FORMAT.create(path) as file:
        file.attrs["description"] = json.dumps(asdict(description))
        file["encoder"], file["labels"] = np.frombuffer(encoder, np.uint8), labels
        if reduction is not None:
            file["reduction"] = reduction.astype(np.float32)
        if keypoints is not None:
            file["keypoints"] = keypoints.astype(np.float16)
        for index, mesh in enumerate(meshes):
            write_mesh(file.create_group(f"meshes/{index}"), mesh)
        written = 0
        for block in rows:
            bank = file.require_dataset("bank", (len(labels), block.shape[1]), np.float32)
            bank[written : written + len(block)] = block
            written += len(block)
        # An unreduced bank is the thesis's, which is searched whole.
        if reduction is not None and len(description.categories) == 1 and len(labels) >= FEWEST_INDEXED_ROWS:
            file.flush()
            file.update(vars(Index.of(_mapped(path, file["bank"]))))


def store_calibration(path: Path, calibration: Calibration) -> None:
    """The last step in writing a model, as it is measured on the rest."""
    with h5py.File(path, "r+") as file:
        file.attrs["calibration"] = json.dumps(asdict(calibration))


def to_bank_space(embeddings: Floats, reduction: Floats | None) -> Floats:
    """(N, F) embeddings as unit rows, reduced first if there is a (D, F) reduction."""
    rows = embeddings.astype(np.float32, copy=False)
    if reduction is not None:
        rows = products(rows, reduction)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-12))
