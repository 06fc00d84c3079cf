"""Angles in degrees, as in PASCAL3D+. docs/predicting.md pictures them.

Objects are Z up with the nose to -Y. Azimuth 0 looks at the front, 90 at the left side and 180 at the rear.
Elevation is positive from above. Tilt is positive when the object leans anticlockwise in the picture.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.floating]


def signed_difference(angle: ArrayLike, reference: ArrayLike) -> Floats:
    """The shortest turn from `reference` to `angle`, in [-180, 180)."""
    return (np.asarray(angle, float) - np.asarray(reference, float) + 180) % 360 - 180


def wrapped(azimuth: float) -> float:
    """Into [0, 360)."""
    return round(float(azimuth), 9) % 360  # a hair under zero would wrap to 360.0


def angle_error(angle: ArrayLike, reference: ArrayLike) -> Floats:
    """The distance between two angles round the circle, in [0, 180]."""
    return np.abs(signed_difference(angle, reference))


def viewpoint_to_rotation(azimuth: float, elevation: float, tilt: float = 0.0) -> Floats:
    """The (3, 3) rotation from the object's frame to the camera's, which looks down its -z with y up."""
    a, e = np.radians([azimuth, elevation])
    right = [np.cos(a), np.sin(a), 0.0]
    up = [-np.sin(e) * np.sin(a), np.sin(e) * np.cos(a), np.cos(e)]
    back = [np.cos(e) * np.sin(a), -np.cos(e) * np.cos(a), np.sin(e)]
    return turn_about_z(tilt) @ [right, up, back]


def rotation_angle(first: ArrayLike, second: ArrayLike) -> Floats:
    """The geodesic distance between (..., 3, 3) rotations, in degrees."""
    trace = (np.asarray(first) * np.asarray(second)).sum(axis=(-2, -1))
    return np.degrees(np.arccos(((trace - 1) / 2).clip(-1, 1)))


def azimuth_bin(azimuth: ArrayLike, count: int) -> NDArray[np.integer]:
    """Among so many equal bins, of which the first is centred on 0."""
    return np.floor(np.asarray(azimuth) * count / 360 + 0.5).astype(int) % count


def turn_about_z(degrees: float) -> Floats:
    """The (3, 3) rotation, anticlockwise as seen from +Z."""
    angle = np.radians(degrees)
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
