"""Blender's importers turn a model Z up and scale it to metres. For an exact object that is undone."""

import re
import struct
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from render.blender.scene import add_root
from render.sources import STEP_SUFFIXES, USD_SUFFIXES
from render.step import metres_a_unit
from viewpoint.geometry.angles import Floats

# From a file's axes to Blender's, by the one that is up in the file.
TO_Z_UP = {"X": np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]]), "Y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])}


def restore_own_axes(path: Path) -> Floats:
    """Returns the (3, 3) matrix that it applied to the scene."""
    to_file = np.linalg.inv(file_to_blender(path))
    bpy.context.view_layer.update()
    add_root().matrix_world = Matrix(to_file).to_4x4()
    return to_file


def file_to_blender(path: Path) -> Floats:
    up, metres, suffix = "Z", 1.0, path.suffix.lower()
    if suffix == ".fbx":
        return _fbx_to_blender(path.read_bytes())
    if suffix in {".obj", ".gltf", ".glb"}:
        up = "Y"
    elif suffix in STEP_SUFFIXES:
        metres = metres_a_unit(path)
    elif suffix in USD_SUFFIXES:
        bpy.utils.expose_bundled_modules()
        from pxr import Usd, UsdGeom

        stage = Usd.Stage.Open(str(path), Usd.Stage.LoadNone)
        up, metres = UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)
    elif suffix == ".dae":
        asset = path.read_bytes().partition(b"</asset>")[0].decode(errors="replace")
        up = found[1] if (found := re.search(r"<up_axis>\s*([XYZ])", asset)) else "Y"
        metres = float(found[1]) if (found := re.search(r"""<unit[^>]*\smeter=["']([\d.eE+-]+)""", asset)) else 1
    return TO_Z_UP.get(up, np.eye(3)) * metres


def _fbx_to_blender(contents: bytes) -> Floats:
    def setting(name: str, default: float) -> float:
        """In a binary file it follows some short strings and a letter for its type, and in text it ends the line."""
        if found := re.search(rb"(?s)\0%sS.{4,40}?S\0\0\0\0(?:I(.{4})|D(.{8}))" % name.encode(), contents):
            return float(struct.unpack("<i" if found[1] else "<d", found[1] or found[2])[0])
        found = re.search(rb'"%s",.*,\s*([\d.eE+-]+)' % name.encode(), contents)
        return float(found[1]) if found else default

    right, front, up = (
        np.eye(3)[round(setting(f"{name}Axis", default))] * setting(f"{name}AxisSign", 1)
        for name, default in (("Coord", 0), ("Front", 2), ("Up", 1))
    )
    return np.array([right, -front, up]) * setting("UnitScaleFactor", 1) / 100
