"""STEP files, which OpenCASCADE turns into triangles."""

import re
from pathlib import Path

from viewpoint.errors import SvpError

# How far a facet may leave its surface, as a share of its edge's length, and how many radians it may turn.
DEFLECTION, ANGLE = 0.01, 0.15
METRES = {"MILLI": 1e-3, "CENTI": 1e-2, "DECI": 0.1, "MICRO": 1e-6, "KILO": 1e3, "INCH": 0.0254, "FOOT": 0.3048}


def to_glb(path: Path) -> bytes:
    """In the file's axes and colours, and in metres."""
    import cascadio

    glb: bytes = cascadio.load(path.read_bytes(), "step", DEFLECTION, ANGLE, tol_relative=True, use_parallel=False)
    if not glb:
        raise SvpError("OpenCASCADE cannot read it: damaged, or not a STEP file")
    return glb


def metres_a_unit(path: Path) -> float:
    """The unit of length of its first part. A file in inches also states the metric unit that defines them."""
    text = re.sub(r"\s", "", path.read_text("latin-1").upper())
    for context in re.finditer(r"GLOBAL_UNIT_ASSIGNED_CONTEXT\(\(([#\d,]+)", text):
        for reference in context[1].split(","):
            if (unit := re.search(rf"{reference}=([^;]*LENGTH_UNIT[^;]*)", text)) is not None:
                return next((metres for name, metres in METRES.items() if name in unit[1]), 1.0)
    return METRES["MILLI"]  # as OpenCASCADE takes it
