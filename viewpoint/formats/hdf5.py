"""What renders and models share in HDF5: the header with the format's version, and meshes."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path

import h5py

from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.objects import Mesh


@dataclass(frozen=True)
class FileFormat:
    name: str
    version: int

    def create(self, path: Path) -> h5py.File:
        # Aligned arrays can be memory-mapped and handed to BLAS without a copy.
        file = h5py.File(path, "w", alignment_threshold=1, alignment_interval=64)
        file.attrs.update(format=self.name, format_version=self.version)
        return file

    def open(self, path: Path) -> h5py.File:
        """Open for reading, or raise SvpError if the file is missing, cut short, foreign or too new."""
        if not path.is_file():
            raise SvpError(f"{path}: no such file")
        with self.reporting_damage(path):
            # Finished files never change, and network disks often cannot lock.
            file = h5py.File(path, locking=False)
            if str(file.attrs.get("format")) != self.name:
                raise SvpError(f"{path}: not an {self.name} file")
            if (version := file.attrs["format_version"]) > self.version:
                raise SvpError(f"{path}: format version {version} is newer than this SVP reads; upgrade SVP")
            file.id.links.visit((names := list[bytes]()).append)
            if outside := [name for name in names if _leads_outside(file, name)]:
                raise ValueError(f"its {outside[0].decode()} leads to another file")
        return file

    @contextmanager
    def reporting_damage(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, zlib.error) as error:
            raise SvpError(f"{path}: damaged, or not an {self.name} file: {cause_of(error)}") from error


def _leads_outside(file: h5py.File, name: bytes) -> bool:
    """HDF5 would read any file on the computer that a link or a dataset names."""
    if file.id.links.get_info(name).type != h5py.h5l.TYPE_HARD:
        return True
    if not isinstance(item := h5py.h5o.open(file.id, name), h5py.h5d.DatasetID):
        return False
    layout = item.get_create_plist()
    return bool(layout.get_external_count() or layout.get_layout() == h5py.h5d.VIRTUAL)


def write_mesh(group: h5py.Group, mesh: Mesh) -> None:
    for name, values in vars(mesh).items():
        if values is not None:
            group.create_dataset(name, data=values, compression="gzip", shuffle=True)


def read_mesh(group: h5py.Group) -> Mesh:
    return Mesh(**{field.name: group[field.name][()] for field in fields(Mesh) if field.name in group})
