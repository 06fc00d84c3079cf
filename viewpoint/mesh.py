"""The small mesh that travels from a CAD file, through its renders, into a model, for drawing."""

from dataclasses import dataclass, fields

import h5py
import numpy as np
from numpy.typing import NDArray

from viewpoint.angles import Floats


@dataclass(frozen=True)
class Mesh:
    vertices: Floats  # (V, 3), in the CAD file's frame and units
    faces: NDArray[np.int32]  # (F, 3)
    tones: NDArray[np.uint8]  # (F,), each face's unlit grey

    def write(self, group: h5py.Group) -> None:
        for field in fields(self):
            group.create_dataset(field.name, data=getattr(self, field.name), compression="gzip", shuffle=True)

    @classmethod
    def read(cls, group: h5py.Group) -> "Mesh":
        return cls(*(group[field.name][()] for field in fields(cls)))
