"""The camera that best explains some views of vehicles on a flat road.

Their sizes in the picture give the horizon and the height. The angle from which each is seen gives the pitch at its
spot, and with the horizon that is the focal length. Each focal length is tried in turn, so none can be a false minimum.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from predict.localise.evidence import Expected, Trust, fit_views
from predict.localise.fit import OUTLIER
from predict.localise.road import Footing, Mounted, fit_mountings, tilted
from predict.localise.vehicles import expected_size
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.pose import Pose, look_along

FOCALS = np.geomspace(0.35, 8, 12)  # in long sides of the picture
FINE_STEPS = 200
# What all of the encoder's answers may be off by, in degrees of pitch and roll. Nothing is assumed of the height.
BIAS, UNKNOWN = (1.5, 1.5, 10.0), (30.0, 30.0, 10.0)
# The degrees by which a road may slope where the vehicles are, and not under the camera.
UNEVEN = 0.3
# The encoder's mistakes repeat from vehicle to vehicle, so they count as at most so many.
MOST_INDEPENDENT = 12
# The standard deviation of one view's lean in degrees, by the side of its box in pixels.
SIDES, LEANS = (25, 80), (5.0, 2.5)
FEWEST_VEHICLES, ROUNDS = 5, 5
# Beyond these standard deviations it is refused: of the focal length and the height as shares, and of the angles.
WIDEST_FOCAL, WIDEST_HEIGHT, WIDEST_ANGLE = 0.2, 0.15, 5.0


class Calibration(NamedTuple):
    camera: Camera
    spreads: dict[str, float]  # standard deviations of the focal length, pitch, roll and height, in their units
    vehicles: int
    picture: Path | bytes = b""  # one of the camera's, to draw on

    @property
    def values(self) -> Floats:
        """In the order of the spreads."""
        return np.array([self.camera.fx, self.camera.pitch, self.camera.roll, self.camera.height], float)

    def check(self) -> None:
        """Raises SvpError if the vehicles do not settle it."""
        limits = {"focal": WIDEST_FOCAL * self.camera.fx, "height": WIDEST_HEIGHT * (self.camera.height or 0)}
        limits |= {"pitch": WIDEST_ANGLE, "roll": WIDEST_ANGLE / _levelness(self.camera)}
        if loose := [name for name, spread in self.spreads.items() if spread > limits[name]]:
            advice = "; if you know the focal length, give --focal" * ("focal" in loose)
            names = " and ".join(loose).replace("focal", "focal length")
            raise SvpError(
                f"its {self.vehicles} vehicles do not settle the {names}: it needs them near and far{advice}"
            )


def solve(model: Model, views: Sequence[Prediction], focal: float | None = None) -> Calibration:
    """Each view's track tells its vehicle. Raises SvpError if they are too few, or lie on no road."""
    sized = [(view, size) for view in views if (size := expected_size(model, view))]
    if (vehicles := len({view.detection.track for view, _ in sized})) < FEWEST_VEHICLES:
        raise SvpError(f"it shows {vehicles} whole, clear vehicles, and at least {FEWEST_VEHICLES} are needed")
    focals = np.array([focal]) if focal else FOCALS * max(views[0].image_size)
    tried = {one: found for one in focals.tolist() if (found := _mounting(model, sized, one))}
    if not tried or (len(tried) < 4 and not focal):
        raise SvpError("its vehicles do not stand on one road below the camera")
    values = np.array(
        [(math.log(one.fx), one.pitch, one.roll, math.log(one.height or 1)) for one, _, _ in tried.values()]
    )
    steps, losses = np.linspace(values[0, 0], values[-1, 0], FINE_STEPS), [found.loss for found in tried.values()]
    curve = np.zeros(FINE_STEPS) if focal else _through(values[:, 0], losses, steps)
    odds, between = np.exp((curve.min() - curve) / 2), [np.interp(steps, values[:, 0], column) for column in values.T]
    variances = np.diag(np.cov(between, aweights=odds, ddof=0)).copy()
    if not (best := _mounting(model, sized, focal or math.exp(steps[curve.argmin()]))):
        raise SvpError("its vehicles do not stand on one road below the camera")
    variances[1:] += np.diag(best.covariance) * np.square(
        [math.degrees(1), math.degrees(1) / _levelness(best.camera), 1]
    )
    variances[0] += not focal and curve.argmin() in (0, FINE_STEPS - 1)  # it may lie anywhere beyond
    spreads = np.sqrt(variances) * (best.camera.fx, 1, 1, best.camera.height or 0)
    return Calibration(
        best.camera, dict(zip(("focal", "pitch", "roll", "height"), spreads.tolist(), strict=True)), vehicles
    )


def _levelness(camera: Camera) -> float:
    """The road's lean for each degree of roll. Looking straight down, a roll only turns the picture."""
    return max(math.cos(math.radians(camera.pitch or 0)), 0.02)


def _through(places: np.ndarray, values: Sequence[float], steps: np.ndarray) -> np.ndarray:
    """A cubic through the four points round each step."""
    starts = (np.searchsorted(places, steps) - 2).clip(0, len(places) - 4)
    cubics = [np.polyfit(places[at : at + 4], values[at : at + 4], 3) for at in range(len(places) - 3)]
    return np.array([np.polyval(cubics[start], step) for start, step in zip(starts, steps, strict=True)])


def _mounting(model: Model, sized: Sequence[tuple[Prediction, Expected]], focal: float) -> Mounted | None:
    """The best one for a focal length, with the loss of everything."""
    size, sizes = sized[0][0].image_size, [size for _, size in sized]
    camera = Camera(focal, focal, size[0] / 2, size[1] / 2, picture_size=size)
    views = [_seen_by(camera, view) for view, _ in sized]
    up, loss = _common_up(views)
    camera = tilted(camera, -up, None)
    fit = fit_views(model, [replace(view, camera=camera) for view in views], sizes, Trust())
    points = fit.centre + camera.up * -fit.sides[:, 2:] / 2
    footings = list(map(Footing, (view.detection.track for view in views), points, fit.distance_spread))
    if not (fits := fit_mountings(footings, camera, UNKNOWN, BIAS)):
        return None
    # Some road fits at any focal length. What counts is how well that road agrees with the angles.
    free, found = fits
    reach = np.median(np.linalg.norm(points, axis=1)) / (found.camera.height or 1)
    covariance = found.covariance + np.diag(math.radians(UNEVEN) * np.array([1, 1, reach])) ** 2
    return Mounted(found.camera, covariance, loss + found.loss - free.loss)


def _common_up(views: Sequence[Prediction]) -> tuple[Floats, float]:
    """The robust mean of the vehicles' up, and Cauchy's loss about it."""
    ups, repeats = np.array([view.pose.R[:, 2] for view in views]), Counter(view.detection.track for view in views)
    shares = np.array([min(MOST_INDEPENDENT / len(repeats), 1) / repeats[view.detection.track] for view in views])
    spreads = np.radians(np.interp([math.sqrt(view.box.area) for view in views], SIDES, LEANS))
    up = np.median(ups, axis=0)
    for _ in range(ROUNDS):
        outlying = 1 + (np.linalg.norm(ups - up / np.linalg.norm(up), axis=1) / (OUTLIER * spreads)) ** 2
        up = np.average(ups, axis=0, weights=shares / spreads**2 / outlying)
    return up, float(OUTLIER**2 * shares @ np.log(outlying))


def _seen_by(camera: Camera, view: Prediction) -> Prediction:
    """With the same azimuth, elevation and tilt, along that camera's ray."""
    pose = Pose.from_viewpoint(*view.pose.angles).seen_by(look_along(camera.rays([view.box.centre])[0]))
    return replace(view, pose=pose, camera=camera)
