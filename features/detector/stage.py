"""A camera over flat ground, as on a dashboard, a pole or a drone. The ground is z = 0, and its road runs along y."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from features.synthesis.textures import Size
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.pose import Pose

EYE_LEVEL_SHARE, POLE_SHARE = 0.55, 0.25  # the rest look down from a drone
# Pixels a metre at which things are placed: the least from above and from the side, and the most.
LEAST_SCALE_ABOVE, LEAST_SCALE_BESIDE, MOST_SCALE = 2.4, 5, 110
FARTHEST = 1500  # metres


@dataclass(frozen=True)
class Stage:
    size: Size
    camera: Camera
    height: float
    rotation: Floats  # from the ground's frame to the camera's

    @classmethod
    def sample(cls, size: Size, steepest: float, rng: np.random.Generator) -> "Stage":
        """The picture is a part of the camera's, so it may lie far off the axis. `steepest` limits the pitch."""
        kind, cx, cy = rng.random(), size[0] * rng.uniform(-0.25, 1.25), size[1] * rng.uniform(0, 1)
        bearing = rng.normal(0, 8) if rng.random() < 0.6 else rng.uniform(0, 360)
        if kind < EYE_LEVEL_SHARE or steepest < 30:
            height, pitch, focal = rng.uniform(1, 2.3), rng.normal(0, 2), log_uniform(320, 1000, rng)
            cy = size[1] * rng.uniform(0.15, 0.6)
        elif kind < EYE_LEVEL_SHARE + POLE_SHARE or steepest < 70:
            pitch, focal = log_uniform(7, 45, rng), log_uniform(330, 1300, rng)
            height = max(focal / log_uniform(7, 45, rng) * math.sin(math.radians(pitch)), 3.5)
            cy = size[1] * rng.uniform(0.25, 0.9)
        else:
            pitch = 90 if rng.random() < 0.6 else rng.uniform(40, 90)
            focal, bearing = log_uniform(500, 3000, rng), rng.uniform(0, 360)
            height = focal / (LEAST_SCALE_ABOVE * 1.1 * 12 ** rng.random() ** 1.6) * math.sin(math.radians(pitch))
        roll = rng.normal(0, 1.5 if rng.random() < 0.9 else 8)
        return cls(size, Camera(focal, focal, cx, cy), height, Pose.from_viewpoint(bearing, pitch, roll).R)

    @cached_property
    def eye(self) -> Floats:
        return np.array([0, 0, self.height])

    @cached_property
    def projection(self) -> Floats:
        return self.camera.intrinsics @ np.c_[self.rotation, -self.rotation @ self.eye]

    @cached_property
    def ground_to_picture(self) -> Floats:
        return self.projection[:, [0, 1, 3]]

    @property
    def is_steep(self) -> bool:
        return bool(-self.rotation[2, 2] > math.sin(math.radians(37)))

    @property
    def least_scale(self) -> float:
        return LEAST_SCALE_ABOVE if self.is_steep else LEAST_SCALE_BESIDE

    def scale_at(self, point: Floats) -> float:
        return self.camera.fx / float(np.linalg.norm(point - self.eye))

    def spots(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` points of the ground in or near the picture, with every apparent size about as likely."""
        rays = self.camera.rays(rng.uniform(-0.02, 1.08, (8 * count + 100, 2)) * self.size) @ self.rotation
        scales = self.camera.fx * -rays[:, 2] / self.height
        usable = (scales > self.least_scale) & (scales < MOST_SCALE)
        rays, scales = rays[usable], scales[usable]
        rays = rays[np.argsort(rng.exponential(scales**1.1))[:count]]
        return self.eye - rays * (self.height / rays[:, 2:])

    @cached_property
    def visible_ground(self) -> Floats:
        """(N, 2): the corners of the ground that is in the picture."""
        width, height = self.size
        corners = np.array([(-8, -8), (width + 8, -8), (width + 8, height + 8), (-8, height + 8)])
        rays = self.camera.rays(corners) @ self.rotation
        below, kept = -rays[:, 2] - self.height / FARTHEST, []
        for this, following in ((0, 1), (1, 2), (2, 3), (3, 0)):
            kept += [rays[this]] * bool(below[this] > 0)
            if below[this] * below[following] < 0:
                kept.append(
                    rays[this] + (rays[following] - rays[this]) * below[this] / (below[this] - below[following])
                )
        return np.array([ray[:2] * self.height / -ray[2] for ray in kept], np.float32).reshape(-1, 2)

    def on_ground(self, polygon: Floats) -> Floats:
        """The pixels of the visible part of a convex (N, 2) polygon of the ground; none if it is out of sight."""
        if len(self.visible_ground) < 3:
            return np.zeros((0, 2))
        area, part = cv2.intersectConvexConvex(polygon.astype(np.float32), self.visible_ground)
        if area <= 0:
            return np.zeros((0, 2))
        return cv2.perspectiveTransform(part, self.ground_to_picture)[:, 0]


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return low * (high / low) ** rng.random()
