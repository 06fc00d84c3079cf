"""What a perfect detector and encoder would say of a vehicle that stands on a known spot of the road."""

import json
import shutil

import h5py
import numpy as np

from predict import Box, Detection, Keypoint, Match, Pose, Prediction
from predict.estimate.posterior import DEGREES
from predict.localise.shape import shape_of
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.vehicles import TYPICAL_SIZES

SIZE, CAR = (1280, 720), TYPICAL_SIZES["car"].size
NEAR = Box(100, 100, 250, 200)


def true_pose(camera, right, ahead, heading, size=CAR):
    level = Pose(Pose.from_viewpoint(heading).R, np.array([right, camera.height - size.height / 2, ahead]))
    return level.seen_by(camera.from_level)


def perfect_view(model, camera, pose, size=CAR, **others):
    cad = next(cad.name for cad in model.description.cads if "hatchback" in cad.name)
    shape = shape_of(model, cad)
    outline, points = (camera.pixels(part * size.sides @ pose.R.T + pose.t) for part in (shape.hull, shape.keypoints))
    box = Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist()).clipped(*SIZE)
    seen, ray = ((points > 0) & (points < SIZE)).all(axis=1), camera.rays([box.centre])[0]
    found = {name: Keypoint(*points[at], True, 0.9) for at, name in enumerate(model.description.keypoints) if seen[at]}
    # The encoder's angles are to the object's centre, and are taken to be to its box's.
    turned = Pose(camera.facing(ray) @ camera.facing(pose.t).T @ pose.R, None, ray / np.linalg.norm(ray))
    shares, match = np.exp(-angle_error(DEGREES, turned.angles[0]) / 4), Match(cad, 0, 0, 0, 1)
    given = {"keypoints": found, "camera": camera} | others
    return Prediction(
        turned, True, 0.99, 1, False, "", Detection(box, "car"), SIZE, (match,), shares / shares.sum(), **given
    )


def seen_from(azimuth, time=0, box=NEAR):
    """Without a camera, from 15 degrees above."""
    shares, pose = np.exp(-angle_error(DEGREES, azimuth) / 4), Pose.from_viewpoint(azimuth, 15)
    return Prediction(pose, True, 0.99, 1, False, "", Detection(box), SIZE, (), shares / shares.sum(), time=time)


def as_exact(path, folder):
    """A copy of a model that calls its vehicles exact objects, for what only draws them."""
    with h5py.File(copy := shutil.copy(path, folder / "exact.h5"), "r+") as file:
        stored = json.loads(file.attrs["description"])
        cads = [cad | {"spec": {"exact": True}} for cad in stored["cads"]]
        file.attrs["description"] = json.dumps(stored | {"cads": cads})
    return copy
