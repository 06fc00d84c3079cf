"""Small solids as (T, 3, 3) triangles that face outwards, and OBJ files of them."""

import numpy as np

QUAD = np.array([[(-1, -1, 0), (1, -1, 0), (1, 1, 0)], [(-1, -1, 0), (1, 1, 0), (-1, 1, 0)]], float)


def box(centre, half):
    faces = [np.roll(QUAD[:, ::side] + (0, 0, side), axis, axis=2) for axis in range(3) for side in (-1, 1)]
    return np.concatenate(faces) * half + centre


def cylinder(radius, bottom, top, sides):
    angles = np.arange(sides) * 2 * np.pi / sides
    low, high = (np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(sides, z)] for z in (bottom, top))
    next_low, next_high, axis = np.roll(low, -1, axis=0), np.roll(high, -1, axis=0), np.array([0, 0, 1])
    faces = [(low, next_low, next_high), (low, next_high, high), (high, next_high, high * axis)]
    return np.concatenate([np.stack(corners, axis=1) for corners in [*faces, (next_low, low, low * axis)]])


CHAIR = [
    box((0, 0, 0.45), (0.22, 0.22, 0.02)),
    box((0, 0.2, 0.72), (0.22, 0.02, 0.25)),
    *(box((x, y, 0.22), (0.02, 0.02, 0.22)) for x in (-0.2, 0.2) for y in (-0.2, 0.2)),
]
AEROPLANE = [
    box((0, 0, 0), (0.5, 5, 0.5)),
    box((0, -1, 0), (6, 0.8, 0.08)),
    box((0, 4.5, 0.3), (2, 0.4, 0.06)),
    box((0, 4.5, 1.2), (0.06, 0.5, 0.8)),
]


def write_obj(path, *parts, header=""):
    """Each part is triangles, or a line such as `usemtl red`. They are stored Y up, as Blender expects."""
    lines = [header]
    for part in parts:
        if isinstance(part, str):
            lines.append(part)
            continue
        for triangle in part:
            lines += [f"v {x:.5f} {z:.5f} {-y:.5f}" for x, y, z in triangle] + ["f -3 -2 -1"]
    path.write_text("\n".join(lines) + "\n")
