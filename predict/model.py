"""The model file: an encoder, a bank of unit rows labelled with viewpoints, and the name of its estimator."""

import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import h5py
import numpy as np

from predict.encoder import Encoder
from predict.estimate.confidence import Calibration
from viewpoint.errors import SvpError
from viewpoint.formats.hdf5 import FileFormat, read_mesh, write_mesh
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.objects import Mesh, ObjectSpec
from viewpoint.geometry.vehicles import VEHICLE

FORMAT = FileFormat("svp-model", version=2)
DEFAULT_MODEL, SHIPPED_MODEL = Path("data/models/model.h5"), Path(__file__).with_name("vehicles.h5")
LABELS = np.dtype([("azimuth", "f4"), ("elevation", "f4"), ("cad", "i4"), ("view", "i4")])
# Degrees a bin of azimuth, elevation and tilt. Elevation's circle is wider than its range, to keep the poles apart.
BIN_WIDTHS: tuple[float, ...] = (1.0, 0.75, 1.0)
# A larger array is memory-mapped. A smaller one is read, and so outlasts whatever happens to its file.
LARGEST_READ = 512_000_000
CHECKED_ROWS = 256
EstimatorName = Literal["bank", "head", "patches"]


@dataclass(frozen=True)
class Cad:
    """One of the CAD models behind a bank."""

    name: str
    distance: float  # of the camera that rendered it, in object diagonals
    fingerprint: str  # of its renders
    category: str
    spec: ObjectSpec


@dataclass(frozen=True)
class Description:
    crop: Crop
    estimator: EstimatorName
    refine: bool  # by default; otherwise the answer is plain 1-NN
    cads: list[Cad]
    recipe: dict[str, Any]  # how it was made; prediction does not read it
    heads: list[str] = field(default_factory=list)  # a trained encoder's categories, in the order of its heads
    bin_widths: tuple[float, ...] = BIN_WIDTHS  # of those heads
    keypoints: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)  # the categories that one head tells apart, in its order
    finds_box: bool = False  # its heads tell where in a crop the object is

    @cached_property
    def categories(self) -> list[str]:
        """In the order of the bank's rows."""
        return list(dict.fromkeys(cad.category for cad in self.cads))

    def head_of(self, category: str) -> int:
        """The first head answers for a category that has none."""
        return self.heads.index(category) if category in self.heads else 0


class Model:
    """An open model file. Raises SvpError if it is missing or damaged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Held open, so that a rebuild that replaces the file does not change this model.
        self._file = FORMAT.open(path)
        self._stamp = self._stamp_now()
        with FORMAT.reporting_damage(path):
            self.version = int(self._file.attrs["format_version"])
            stored = json.loads(self._file.attrs["description"])
            stored = _from_version_1(stored) if self.version == 1 else stored
            cads = [Cad(**cad | {"spec": ObjectSpec(**cad["spec"])}) for cad in stored["cads"]]
            self.description = Description(**stored | {"crop": Crop(**stored["crop"]), "cads": cads})
            self.calibration = Calibration(**json.loads(self._file.attrs.get("calibration", "{}")))
            self.labels, self.bank, self.onnx = self._read("labels"), self._read("bank"), self._bytes("encoder")
            self.reduction: Floats | None = self._read("reduction") if "reduction" in self._file else None
            self.keypoints: Floats | None = self._read("keypoints") if "keypoints" in self._file else None
            if self.description.estimator not in get_args(EstimatorName):
                raise ValueError(f"there is no estimator named {self.description.estimator}")
            lengths = np.linalg.norm(self.bank[:: len(self.bank) // CHECKED_ROWS + 1], axis=1)
            if len(self.bank) != len(self.labels) or not np.allclose(lengths, 1, atol=0.01):
                raise ValueError("its bank is not a unit row for each label")

    def __str__(self) -> str:
        return "the shipped vehicle model" if self.path == SHIPPED_MODEL else str(self.path)

    @property
    def fingerprint(self) -> int:
        """The same for copies of one model."""
        stated = repr([self.description, self.calibration, self.bank.shape]).encode()
        return zlib.crc32(self.onnx, zlib.crc32(stated + self.bank[0].tobytes()))

    def close(self) -> None:
        self._file.close()
        del self.bank  # Windows cannot rename a file that is mapped

    def encoder(self, device: str = "cpu") -> Encoder:
        # Version 1 scales int8 inputs by the range of the whole batch, whose crops would then affect each other.
        return Encoder(self.onnx, bool(self.description.heads), device, self.version > 1, f"{self.path}: its encoder")

    @property
    def detector_classes(self) -> list[str]:
        """Empty if it has no detector."""
        with FORMAT.reporting_damage(self.path):
            return json.loads(self._file["detector"].attrs["classes"]) if "detector" in self._file else []

    def detector(self) -> bytes:
        """Its ONNX graph. It is read only when asked for, as most runs need none."""
        self.check_unchanged()
        with FORMAT.reporting_damage(self.path):
            return self._bytes("detector")

    def array(self, name: str) -> np.ndarray:
        """One that `store_arrays` wrote."""
        self.check_unchanged()
        with FORMAT.reporting_damage(self.path):
            return self._read(name)

    def mesh(self, cad: int) -> Mesh:
        self.check_unchanged()
        with FORMAT.reporting_damage(self.path):
            return read_mesh(self._file[f"meshes/{cad}"])

    def check_unchanged(self) -> None:
        """Call it before reading what is still in the file: a mesh, or a mapped bank."""
        if self._stamp_now() != self._stamp:
            raise SvpError(f"{self.path}: it was overwritten while in use; load it again")

    def _stamp_now(self) -> tuple[int, int]:
        status = os.fstat(self._file.id.get_vfd_handle())
        return status.st_size, status.st_mtime_ns

    def _read(self, name: str) -> np.ndarray:
        dataset = self._file[name]
        if dataset.nbytes > LARGEST_READ:
            return np.memmap(self.path, dataset.dtype, "r", dataset.id.get_offset(), dataset.shape)
        return np.frombuffer(self._bytes(name), dataset.dtype).reshape(dataset.shape)

    def _bytes(self, name: str) -> bytes:
        """Straight from the file, as ONNX Runtime takes only bytes, and a copy would slow a cold start."""
        dataset = self._file[name]
        with self.path.open("rb") as file:
            file.seek(dataset.id.get_offset())
            contents = file.read(dataset.nbytes)
        if "crc32" in dataset.attrs and zlib.crc32(contents) != dataset.attrs["crc32"]:
            raise ValueError(f"its {name} is not as it was written")
        return contents


def find_model(name: str | os.PathLike[str] | None = None) -> Path:
    """A file, or 'shipped'. By default data/models/model.h5 if it is there, else the shipped vehicle model."""
    if name is None:
        return DEFAULT_MODEL if DEFAULT_MODEL.exists() else SHIPPED_MODEL
    return SHIPPED_MODEL if os.fspath(name) == "shipped" else Path(name)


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
    arrays = {"encoder": np.frombuffer(encoder, np.uint8), "labels": labels}
    arrays |= {} if reduction is None else {"reduction": reduction.astype(np.float32, "C")}
    arrays |= {} if keypoints is None else {"keypoints": keypoints.astype(np.float16, "C")}
    with FORMAT.create(path) as file:
        file.attrs["description"] = json.dumps(asdict(description))
        _create_arrays(file, arrays)
        for index, mesh in enumerate(meshes):
            write_mesh(file.create_group(f"meshes/{index}"), mesh)
        written = checksum = 0
        for block in (np.ascontiguousarray(block, np.float32) for block in rows):
            bank = file.require_dataset("bank", (len(labels), block.shape[1]), np.float32)
            bank[written : written + len(block)] = block
            written, checksum = written + len(block), zlib.crc32(block.data, checksum)
        bank.attrs["crc32"] = checksum


def store_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Add what only one estimator needs."""
    with h5py.File(path, "r+") as file:
        _create_arrays(file, arrays)


def store_calibration(path: Path, calibration: Calibration) -> None:
    """The last step in writing a model, as it is measured on the rest."""
    with h5py.File(path, "r+") as file:
        file.attrs["calibration"] = json.dumps(asdict(calibration))


def _create_arrays(file: h5py.File, arrays: dict[str, np.ndarray]) -> None:
    for name, values in arrays.items():
        file.create_dataset(name, data=values).attrs["crc32"] = zlib.crc32(values.tobytes())


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    cads = [{"category": "", **cad, "spec": vars(VEHICLE)} for cad in stored["cads"]]
    if "samples_trained" not in stored["recipe"]:
        return stored | {"cads": cads, "estimator": "bank"}
    heads = list(dict.fromkeys(cad["category"] for cad in cads))
    return stored | {"cads": cads, "estimator": "head", "heads": heads, "bin_widths": (1.0, 0.5, 0.5)}
