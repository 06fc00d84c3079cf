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
