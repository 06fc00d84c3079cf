"""OFF and PLY files as arrays. Blender reads no OFF, and of a PLY it drops textures, face colours and precision."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats

Table = dict[str, np.ndarray]  # a list property's values run together, and their counts are in "NAME count"
# A property's name, the type of its count if it is a list, and the type of its values.
Property = tuple[str, np.dtype | None, np.dtype]

PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
PLY_UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"))
RGB = ("red", "green", "blue")


@dataclass(frozen=True)
class Polygons:
    vertices: Floats  # (V, 3), in double precision
    sizes: np.ndarray  # (F,): how many corners each face has
    corners: np.ndarray  # (C,): each corner's vertex
    colours: Floats | None = None  # (C, 3), sRGB from 0 to 1
    uvs: Floats | None = None  # (C, 2)
    textures: list[str] = field(default_factory=list)  # file names
    texture_ids: np.ndarray | None = None  # (F,)


def read_polygons(path: Path) -> Polygons:
    try:
        polygons = _read_off(path) if path.suffix.lower() == ".off" else _read_ply(path)
        if len(polygons.corners) != polygons.sizes.sum() or (polygons.corners < 0).any():
            raise ValueError
        polygons.vertices[polygons.corners]
    except (ValueError, LookupError, TypeError, OverflowError):
        raise SvpError(f"SVP cannot read it: damaged, or not a {path.suffix} file") from None
    return _without_slivers(polygons)


def ply_defeats_blender(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(1 << 16).partition(b"end_header")[0]
    return bool(re.search(rb"(?is)TextureFile|element face.*\bred\b", header))


def _without_slivers(polygons: Polygons) -> Polygons:
    """Blender crashes on a face that has a vertex twice, or under three."""
    faces, kept = np.arange(len(polygons.sizes)).repeat(polygons.sizes), np.zeros(len(polygons.corners), bool)
    kept[np.unique(faces * len(polygons.vertices) + polygons.corners, return_index=True)[1]] = True
    sizes = np.bincount(faces[kept], minlength=len(polygons.sizes))
    kept &= sizes[faces] >= 3
    return replace(
        polygons,
        sizes=sizes[sizes >= 3],
        corners=polygons.corners[kept],
        colours=None if polygons.colours is None else polygons.colours[kept],
        uvs=None if polygons.uvs is None else polygons.uvs[kept],
        texture_ids=None if polygons.texture_ids is None else polygons.texture_ids[sizes >= 3],
    )


def _read_off(path: Path) -> Polygons:
    text = re.sub(rb"#.*", b"", path.read_bytes())
    # ModelNet's files have no break after the keyword.
    keyword, counts, body = re.split(rb"OFF\s*(\d+\s+\d+).*", text, maxsplit=1)
    vertex_count, face_count = map(int, counts.split())
    rows = [line.split() for line in body.splitlines() if line.strip()]
    vertices, faces = np.array(rows[:vertex_count], float), rows[vertex_count : vertex_count + face_count]
    if len(faces) < face_count:
        raise ValueError
    sizes = np.array([face[0] for face in faces], int)
    corners = np.array([word for face, size in zip(faces, sizes, strict=True) for word in face[1 : 1 + size]], int)
    face_colours = [face[1 + size : 4 + size] for face, size in zip(faces, sizes, strict=True)]
    colours = None
    if faces and all(len(colour) == 3 for colour in face_colours):
        colours = _to_unit_range(np.array(face_colours, float)).repeat(sizes, axis=0)
    elif b"C" in keyword:
        colours = _to_unit_range(vertices[corners, 6 if b"N" in keyword else 3 :][:, :3])
    return Polygons(vertices[:, :3], sizes, corners, colours)


def _read_ply(path: Path) -> Polygons:
    with path.open("rb") as file:
        encoding, textures, elements = _read_ply_header(file)
        tables = _read_ply_body(file.read(), encoding, elements)
    vertex, face = tables["vertex"], tables["face"]
    index = "vertex_indices" if "vertex_indices" in face else "vertex_index"
    sizes, corners = face[f"{index} count"].astype(int), face[index].astype(int)
    colours = uvs = None
    if "red" in face:
        colours = _to_unit_range(_columns(face, RGB)).repeat(sizes, axis=0)
    elif "red" in vertex:
        colours = _to_unit_range(_columns(vertex, RGB))[corners]
    if "texcoord" in face:
        uvs = face["texcoord"].reshape(len(corners), 2)
    elif names := next((names for names in PLY_UV_NAMES if names[0] in vertex), None):
        uvs = _columns(vertex, names)[corners]
    return Polygons(_columns(vertex, ("x", "y", "z")), sizes, corners, colours, uvs, textures, face.get("texnumber"))


def _read_ply_header(file: BinaryIO) -> tuple[str, list[str], list[tuple[str, int, list[Property]]]]:
    encoding, textures, elements = "", [], list[tuple[str, int, list[Property]]]()
    for line in file:
        match line.decode(errors="replace").split():
            case ["format", name, _]:
                encoding = name
            case ["comment", key, *words] if key.lower() == "texturefile":
                textures.append(" ".join(words))
            case ["element", name, count]:
                elements.append((name, int(count), []))
            case ["property", "list", count_type, value_type, name]:
                elements[-1][2].append((name, _ply_type(count_type, encoding), _ply_type(value_type, encoding)))
            case ["property", value_type, name]:
                elements[-1][2].append((name, None, _ply_type(value_type, encoding)))
            case ["end_header"]:
                break
    return encoding, textures, elements


def _ply_type(name: str, encoding: str) -> np.dtype:
    if encoding == "ascii":
        return np.dtype(float)
    return np.dtype(PLY_TYPES.get(name, name)).newbyteorder(">" if "big" in encoding else "<")


def _read_ply_body(body: bytes, encoding: str, elements: list[tuple[str, int, list[Property]]]) -> dict[str, Table]:
    data, offset = np.array(body.split(), float).tobytes() if encoding == "ascii" else body, 0

    def take(dtype: np.dtype, count: int) -> np.ndarray:
        nonlocal offset
        values = np.frombuffer(data, dtype, count, offset)
        offset += values.nbytes
        return values

    return {name: _read_table(take, count, properties) for name, count, properties in elements if count}


def _read_table(take: Callable[[np.dtype, int], np.ndarray], count: int, properties: list[Property]) -> Table:
    if all(count_type is None for _, count_type, _ in properties):
        rows = take(np.dtype([(name, value_type) for name, _, value_type in properties]), count)
        return {name: rows[name] for name, _, _ in properties}
    values: dict[str, list[np.ndarray]] = {name: [] for name, _, _ in properties}
    for _ in range(count):
        for name, count_type, value_type in properties:
            values[name].append(take(value_type, 1 if count_type is None else int(take(count_type, 1)[0])))
    counts = {f"{name} count": np.array(list(map(len, rows))) for name, rows in values.items()}
    return {name: np.concatenate(rows) for name, rows in values.items()} | counts


def _columns(table: Table, names: tuple[str, ...]) -> Floats:
    return np.column_stack([table[name] for name in names]).astype(float)


def _to_unit_range(colours: Floats) -> Floats:
    """Both formats take bytes or fractions."""
    return colours / 255 if colours.max(initial=0) > 1 else colours
