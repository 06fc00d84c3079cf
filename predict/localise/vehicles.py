"""A vehicle's place and size in metres. One picture cannot tell size from distance, so its class's size is assumed."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from predict.localise.evidence import Expected, Trust, fit_views
from predict.localise.shape import shape_of
from predict.model import Model
from predict.prediction import Prediction, Status
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.vehicles import TYPICAL_SIZES, VEHICLE_CLASSES, Size, TypicalSize, typical_size

# The standard deviations of the size that an encoder tells, as shares: of all sides together, and of each alone.
TOLD_SCALE, TOLD_SIDES = 0.08, Size(0.07, 0.05, 0.05)
USUAL = Trust()
# Other classes' sizes are tried for a vehicle that is this share of the camera's height from a known road.
OFF_THE_ROAD, RIGHT_CLASS_ODDS = 0.12, 100


def place_vehicles(model: Model, views: Sequence[Prediction]) -> list[Prediction]:
    """The views, with a translation and a size for each vehicle that has a camera."""
    sizes = [expected_size(model, view) if view.camera else None for view in views]
    placed = place_at_sizes(model, views, sizes, USUAL)
    for row, size in enumerate(sizes):
        if size and (better := size_on_road(model, placed[row], size, USUAL)) is not size:
            [placed[row]] = place_at_sizes(model, [views[row]], [better], USUAL)
    return placed


def place_at_sizes(
    model: Model, views: Sequence[Prediction], sizes: Sequence[Expected | None], trust: Trust
) -> list[Prediction]:
    placed, chosen = list(views), {row: size for row, size in enumerate(sizes) if size}
    if not chosen:
        return placed
    # The encoder's angles are to the ray through an object's centre, which a box that the frame cuts does not show.
    if cut := [row for row in chosen if any(views[row].cut_edges)]:
        centres = fit_views(model, [views[row] for row in cut], [chosen[row] for row in cut], trust).centre
        for row, centre in zip(cut, centres, strict=True):
            if (camera := views[row].camera) and centre[2] > 0:
                placed[row] = replace(views[row], pose=camera.aimed(views[row].pose, centre))
    fit = fit_views(model, [placed[row] for row in chosen], list(chosen.values()), trust)
    for row, (rotation, centre, sides, spread, _) in zip(chosen, zip(*fit, strict=True), strict=True):
        view, pose = placed[row], Pose(rotation, centre, placed[row].pose.ray)
        if not view.keypoints:  # a box alone says next to nothing of the angles, but a road tells the lean
            is_levelled = view.camera and view.camera.pitch is not None
            pose = pose.with_azimuth(view.azimuth) if is_levelled else replace(view.pose, t=centre)
        placed[row] = replace(view, pose=pose, size=Size.of_sides(sides), distance_spread=spread * math.hypot(*centre))
    return placed


def size_on_road(model: Model, placed: Prediction, size: Expected, trust: Trust) -> Expected:
    """Its size, or another class's. A van that is taken for a bus seems far off, and so under any known road."""
    camera, centre = placed.camera, placed.pose.t
    if not (camera and camera.height and camera.pitch is not None and placed.size and centre is not None):
        return size
    if abs((placed.size.height / 2 - centre @ camera.up) / camera.height - 1) < OFF_THE_ROAD:
        return size
    sizes = [size, *(_typical(TYPICAL_SIZES[kind]) for kind in VEHICLE_CLASSES)]
    losses = fit_views(model, [placed] * len(sizes), sizes, trust).loss
    losses[0] -= 2 * math.log(RIGHT_CLASS_ODDS)
    return sizes[losses.argmin()]


def _typical(kind: TypicalSize) -> Expected:
    return Expected.of(kind.size.sides, kind.scale_spread, kind.spreads.sides)


def expected_size(model: Model, view: Prediction) -> Expected | None:
    """Its class's size, weighed against any that the encoder tells. None if it is no vehicle of a known size."""
    if view.status is Status.NO_OBJECT or not shape_of(model, view.match.cad).spec.on_road:
        return None
    typical = (view.category and typical_size(view.category)) or typical_size(view.detection.category)
    guesses = [_typical(typical)] if typical else []
    guesses += [Expected.of(view.size.sides, TOLD_SCALE, TOLD_SIDES.sides)] if view.size else []
    if len(guesses) < 2:
        return next(iter(guesses), None)
    first, second = guesses
    gain = first.covariance @ np.linalg.inv(first.covariance + second.covariance)
    return Expected(first.sides * np.exp(gain @ np.log(second.sides / first.sides)), gain @ second.covariance)
