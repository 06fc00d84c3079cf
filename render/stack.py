"""Stacks of pictures in HDF5, a gzip chunk each.

The chunks are packed and read here, not by HDF5, whose own path is several times slower and lets one thread in at once.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from viewpoint.geometry.crop import Pixels


def create_stack(file: h5py.File, name: str, count: int, shape: tuple[int, ...]) -> h5py.Dataset:
    return file.create_dataset(name, (count, *shape), np.uint8, chunks=(1, *shape), compression=1)


def write_picture(stack: h5py.Dataset, row: int, picture: Pixels) -> None:
    # Renders repeat little but runs of backdrop, so looking for nothing else packs them as small.
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    stack.id.write_direct_chunk((row, *[0] * picture.ndim), packer.compress(picture.data) + packer.flush())


@dataclass(frozen=True)
class Stack:
    path: Path
    shape: tuple[int, ...]  # of a picture
    chunks: np.ndarray  # (N, 2): each chunk's offset in the file, and its size

    @classmethod
    def locate(cls, stack: h5py.Dataset) -> "Stack":
        listed: list[h5py.h5d.StoreInfo] = []
        stack.id.chunk_iter(listed.append)
        chunks = np.array([(chunk.chunk_offset[0], chunk.byte_offset, chunk.size) for chunk in listed], np.uint64)
        if chunks.shape != (len(stack), 3) or (chunks[:, 0] != range(len(stack))).any():
            raise ValueError("some pictures are missing")
        if chunks.max() > Path(stack.file.filename).stat().st_size:
            raise ValueError("some pictures lie beyond its end")
        return cls(Path(stack.file.filename), stack.shape[1:], chunks[:, 1:])

    def read(self, row: int) -> Pixels:
        offset, size = self.chunks[row].tolist()
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            packed = file.read(size)
        return np.frombuffer(zlib.decompress(packed, bufsize=1 << 16), np.uint8).reshape(self.shape)
