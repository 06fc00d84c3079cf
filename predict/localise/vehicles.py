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
from viewpoint.geometry.vehicles import Size, typical_size

# The standard deviations of the size that an encoder tells, as shares: of all sides together, and of each alone.
TOLD_SCALE, TOLD_SIDES = 0.08, Size(0.07, 0.05, 0.05)
USUAL = Trust()


def place_vehicles(
    model: Model, views: Sequence[Prediction], sizes: Sequence[Expected | None] | None = None, trust: Trust = USUAL
) -> list[Prediction]:
    """The views, with a translation and a size for each vehicle that has a camera. `sizes` overrule their own."""
    sizes = sizes or [expected_size(model, view) if view.camera else None for view in views]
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
        # A box alone says next to nothing of the azimuth.
        pose = pose if view.keypoints else pose.with_azimuth(view.azimuth)
        placed[row] = replace(view, pose=pose, size=Size.of_sides(sides), distance_spread=spread * math.hypot(*centre))
    return placed


def expected_size(model: Model, view: Prediction) -> Expected | None:
    """Its class's size, weighed against any that the encoder tells. None if it is no vehicle of a known size."""
    if view.status is Status.NO_OBJECT or not shape_of(model, view.match.cad).spec.on_road:
        return None
    typical = (view.category and typical_size(view.category)) or typical_size(view.detection.category)
    guesses = [Expected.of(typical.size.sides, typical.scale_spread, typical.spreads.sides)] if typical else []
    guesses += [Expected.of(view.size.sides, TOLD_SCALE, TOLD_SIDES.sides)] if view.size else []
    if len(guesses) < 2:
        return next(iter(guesses), None)
    first, second = guesses
    gain = first.covariance @ np.linalg.inv(first.covariance + second.covariance)
    return Expected(first.sides * np.exp(gain @ np.log(second.sides / first.sides)), gain @ second.covariance)
