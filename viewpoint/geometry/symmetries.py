"""The rigid motions that leave an object looking the same, as BOP lists them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewpoint.geometry.angles import Floats, rotation_angle


@dataclass(frozen=True)
class Symmetries:
    discrete: tuple[tuple[float, ...], ...] = ()  # 4 x 4 matrices, row by row. The identity is left out
    continuous: tuple[tuple[float, ...], ...] = ()  # an axis's direction, then a point on it. A ball has two

    def __post_init__(self) -> None:
        vars(self).update({name: tuple(tuple(map(float, row)) for row in rows) for name, rows in vars(self).items()})

    def __str__(self) -> str:
        if len(self.continuous) > 1:
            return "the same from every side"
        if self.continuous:
            return "the same all round one axis" + ", and end for end" * bool(self.discrete)
        return f"the same in {len(self.discrete) + 1} poses" if self.discrete else "no symmetry"

    def transforms(self, steps: int = 1) -> Floats:
        """(S, 4, 4), the identity first, with so many steps round each continuous axis."""
        turns = [np.eye(4)] + [
            turn_about(unit_vector(axis[:3]) * 2 * np.pi * step / steps, axis[3:])
            for axis in self.continuous
            for step in range(1, steps)
        ]
        discrete = np.reshape([np.eye(4).ravel(), *self.discrete], (-1, 4, 4))
        return (np.array(turns)[:, None] @ discrete).reshape(-1, 4, 4)

    def shifted(self, offset: ArrayLike) -> "Symmetries":
        """For the object once it has been moved by `offset` in its own frame."""
        move = np.eye(4)
        move[:3, 3] = offset
        discrete = (move @ self.transforms()[1:] @ np.linalg.inv(move)).reshape(-1, 16)
        axes = np.reshape(self.continuous, (-1, 6)) + np.r_[0, 0, 0, offset]
        return Symmetries(tuple(map(tuple, discrete)), tuple(map(tuple, axes)))

    def angle(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """The degrees between (..., 3, 3) rotations from the object's frame, least over its symmetries."""
        first, alike = np.asarray(first)[..., None, :, :], np.asarray(second)[..., None, :, :]
        alike = alike @ self.transforms()[:, :3, :3]
        if not self.continuous:
            return rotation_angle(first, alike).min(axis=-1)
        axis = unit_vector(self.continuous[0][:3])
        cosines = ((first @ axis) * (alike @ axis)).sum(axis=-1).max(axis=-1)
        return np.degrees(np.arccos(cosines.clip(-1, 1))) * (len(self.continuous) == 1)


def turn_about(vector: ArrayLike, point: ArrayLike = (0, 0, 0)) -> Floats:
    """The (4, 4) turn about an axis through a point, by as many radians as the axis's vector is long."""
    cross, angle, turn = np.cross(np.eye(3), np.asarray(vector, float)), np.linalg.norm(vector), np.eye(4)
    turn[:3, :3] += np.sinc(angle / np.pi) * cross + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * cross @ cross
    turn[:3, 3] = (np.eye(3) - turn[:3, :3]) @ np.asarray(point)
    return turn


def unit_vector(vector: ArrayLike) -> Floats:
    return np.divide(vector, np.linalg.norm(vector))
