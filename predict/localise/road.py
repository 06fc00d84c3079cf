"""The plane of the road before a fixed camera, as the vehicles on it show it.

A vehicle's class tells its distance to a few per cent. Many together place the road better than any one is placed,
and show if what was stated of the camera is wrong.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from predict.prediction import Prediction, Status
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera

# Standard deviations, as shares: of the size of all vehicles here, and of the distance that one frame gives.
FLEET, FRAME = 0.03, 0.03
OUTLIER, ROUNDS = 2.0, 4
BUMPS = math.radians(0.15)
# Of a camera's pitch and roll in degrees, and of its height as a share: if they were measured well, and if not.
MEASURED, ROUGH = (0.3, 0.3, 0.015), (3.0, 3.0, 0.25)
MEASURED_ODDS = 20
LOWEST_CAMERA = 0.3  # metres
# One footing is kept for each vehicle and each step of this share in its distance, up to so many in all.
STEP, MOST_FOOTINGS = 0.25, 150


class Footing(NamedTuple):
    vehicle: Hashable
    point: Floats  # the middle of its underside, in the camera's frame
    spread: float  # of its distance, as a share

    @classmethod
    def of(cls, track: int, view: Prediction) -> "Footing | None":
        """From a view that was placed without a road, if it is a good one."""
        if view.pose.t is None or not (view.size and view.distance and view.distance_spread):
            return None
        if view.status is not Status.OK or any(view.cut_edges):
            return None
        # A track's sizes are wrong alike only within one class. Else a change of class would look like a slope.
        vehicle = f"{track} {view.category} {view.detection.category}"
        return cls(
            vehicle, view.pose.t - view.pose.R[:, 2] * view.size.height / 2, view.distance_spread / view.distance
        )


class Mounted(NamedTuple):
    camera: Camera  # with its pitch, roll and height
    covariance: Floats  # of those: in radians, and as a share
    loss: float  # twice the negative logarithm of the footings' likelihood, less a constant


def fit_mountings(footings: Sequence[Footing], camera: Camera, *doubts: Sequence[float]) -> list[Mounted]:
    """One for each of some standard deviations of the camera's mounting. The first tells the outliers.

    It is generalised least squares, as one vehicle's errors are shared. There are none if they stand above the camera.
    """
    vehicles, points, shares = (np.array(column) for column in zip(*footings, strict=True))
    right, down, ahead = (points @ camera.from_level).T
    if (usual := float(np.median(down))) < LOWEST_CAMERA:
        return []
    height, level = camera.height or usual, np.c_[ahead, right, down]
    shared = FLEET**2 + np.equal.outer(vehicles, vehicles) * np.outer(shares, shares)
    bumps = BUMPS * np.linalg.norm(points, axis=1)  # metres

    def depths(change: Floats, is_near: bool = True) -> tuple[Floats, Floats, Floats]:
        """How far below the road each one lies, as a share of the camera's height; the derivatives; and the variances.

        The scatter that their sizes cause grows with their mean depth, so a lower camera must not seem to explain it.
        That levels off far from the answer, so it is left out of the derivatives until the change `is_near`.
        """
        normal = (change[0], change[1], 1)
        depth = max(float(np.median(level @ normal)), LOWEST_CAMERA)
        scatter, noise = level @ normal / depth - 1, FRAME**2 + (bumps / depth) ** 2
        by_size = is_near * scatter * (FRAME**2 + shares**2) / (noise + shares**2)
        slopes = (level[:, :2] - np.outer(by_size, np.median(level[:, :2], axis=0))) / depth
        return scatter + math.log(depth / height) - change[2], np.c_[slopes, -np.ones(len(level))], noise

    def fit(spreads: Sequence[float], doubted: Floats | float) -> tuple[Floats, Floats, float]:
        prior, change = np.diag([*np.radians(spreads[:2]), spreads[2]]) ** 2, np.zeros(3)
        for number in range(ROUNDS):
            sunk, slopes, noise = depths(change, is_near=number > 1)
            sunk, covariance = sunk - slopes @ change, shared + np.diag(noise * doubted) + slopes @ prior @ slopes.T
            weighted = np.linalg.solve(covariance, np.c_[sunk, slopes])
            gain = prior @ slopes.T @ weighted
            change = -gain[:, 0]
        return change, prior - gain[:, 1:] @ prior, float(sunk @ weighted[:, 0] + np.linalg.slogdet(covariance)[1])

    def mounted(change: Floats, covariance: Floats, loss: float) -> Mounted:
        normal = np.array([change[1], 1, change[0]])
        above = height * math.exp(change[2]) / float(np.linalg.norm(normal))
        return Mounted(tilted(camera, camera.from_level @ normal, above), covariance, loss)

    # A vehicle of the wrong class, or on a bridge, is far from the road.
    sunk, _, noise = depths(fit(doubts[0], 1)[0])
    outlying = sunk**2 / (OUTLIER**2 * (noise + shares**2))
    return [mounted(*fit(spreads, 1 + outlying**3)) for spreads in doubts]


def tilted(camera: Camera, down: Floats, height: float | None) -> Camera:
    """With the pitch and the roll at which that direction of its frame is down."""
    x, y, z = down.tolist()
    pitch, roll = math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(x, y))
    return replace(camera, pitch=pitch, roll=roll, height=height)


class Road:
    """It keeps a bounded number of the latest footings."""

    def __init__(self) -> None:
        self._footings: dict[Hashable, Footing] = {}
        self.contradicts = False  # the camera's stated mounting

    def add(self, footing: Footing) -> None:
        self._footings[footing.vehicle, round(math.log(np.linalg.norm(footing.point)) / STEP)] = footing
        if len(self._footings) > MOST_FOOTINGS:
            del self._footings[next(iter(self._footings))]

    def mounted(self, camera: Camera) -> Camera | None:
        """The camera as it stands over the road. None while that is not known: it needs at least a rough pitch."""
        if camera.pitch is None or not (footings := list(self._footings.values())):
            return None
        if not (fits := fit_mountings(footings, camera, ROUGH, MEASURED)):
            return None
        rough, measured = fits
        self.contradicts = bool(camera.height) and measured.loss - rough.loss > 2 * math.log(MEASURED_ODDS)
        return (measured if camera.height and not self.contradicts else rough).camera
