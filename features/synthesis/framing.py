"""How a scene is framed: the camera's roll, and the box that a detector or a person would draw."""

from dataclasses import replace

import cv2
import numpy as np

from features.synthesis.scene import Scene
from features.synthesis.textures import blend
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, mask_to_box

MOST_TILT = 32
SMALLEST_IN_PHOTO = 0.3  # the share of its width or height that the object fills


def sample_tilt(elevation: float, rng: np.random.Generator) -> float:
    """Towards a pole a tilt looks like a change of azimuth, so there the azimuth is left to tell it all."""
    tilt = rng.uniform(-MOST_TILT, MOST_TILT) if rng.random() < 0.27 else rng.normal(0, 2)
    return tilt * float(np.interp(abs(elevation), (55, 82), (1, 0)))


def photo_frame(box: Box, rng: np.random.Generator) -> Box:
    """A whole photo of the object, as people take one: with a margin."""
    aspect = np.exp(rng.normal(0.33, 0.25))
    width = max(box.width, box.height * aspect) / rng.uniform(SMALLEST_IN_PHOTO, 0.97)
    room = np.array([width - box.width, width / aspect - box.height])
    x, y = box[:2] - room * rng.beta(3, 3, 2)
    return Box(x, y, x + width, y + width / aspect)


def rolled(scene: Scene, tilt: float, rng: np.random.Generator) -> tuple[Scene, Box | None]:
    """Turned anticlockwise. Some look like a crop that was turned in an editor: those come with that crop's box."""
    height, width = scene.picture.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), tilt, 1)
    size = np.ceil(np.abs(turn[:, :2]) @ (width, height)).astype(int)
    turn[:, 2] += (size - (width, height)) / 2

    def warp(layer: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        return np.atleast_3d(cv2.warpAffine(layer, turn, size.tolist(), borderMode=border))

    picture, crop, upright = warp(scene.picture, cv2.BORDER_REPLICATE), None, scene.view.box
    if abs(tilt) > 4 and rng.random() < 0.4:
        inside = np.zeros((height, width), np.float32)
        cv2.rectangle(inside, np.rint(upright[:2]).astype(int), np.rint(upright[2:]).astype(int), 1, -1)
        inside = warp(inside)
        picture = blend(np.full_like(picture, rng.choice([0, 0, 0.5, 1])), picture, inside)
        same_size = Box(*(np.array(upright) + np.tile((size - (width, height)) / 2, 2)))
        crop = same_size if rng.random() < 0.5 else _extent(inside)
    keypoints = scene.view.keypoints.copy()
    keypoints[:, :2] = (keypoints[:, :2] - 0.5) @ turn[:, :2].T + turn[:, 2] + 0.5
    pixels = warp(scene.view.pixels)
    view = replace(
        scene.view, pixels=pixels, keypoints=keypoints, box=mask_to_box(cv2.extractChannel(pixels, 3)) or upright
    )
    return Scene(picture, view, warp(scene.cover)), crop


def object_box(scene: Scene, rng: np.random.Generator) -> tuple[Box, bool]:
    """A box for the object, and whether the picture must end there."""
    box, kind = scene.view.box, rng.random()
    if scene.cover.any() and rng.random() < 0.15:  # a detector boxes only what it sees
        box = _extent(scene.shown) or box
    outwards = rng.normal(0.005, 0.015 if kind < 0.55 else 0.055, 4)
    truncated = 0.84 < kind <= 0.93
    if kind > 0.93:
        outwards += rng.uniform(0, 0.22, 4)
    elif truncated:
        outwards[rng.choice(4, p=[0.38, 0.06, 0.38, 0.18])] -= rng.uniform(0.1, 0.4)
    moved = Box(*(box + outwards * (-1, -1, 1, 1) * ([box.width, box.height] * 2)))
    return moved, truncated or rng.random() < 0.5


def close_up_box(scene: Scene, rng: np.random.Generator) -> Box:
    """Round a detail of the object, such as a wheel, a lamp or a badge."""
    box, inside = scene.view.box, np.argwhere(scene.view.pixels[::4, ::4, 3] > 127)[:, ::-1] * 4
    marked = scene.view.keypoints[scene.view.keypoints[:, 2] == 1, :2]
    points = marked if len(marked) and rng.random() < 0.5 else inside if len(inside) else np.array([box[:2]])
    aspect = np.exp(rng.normal(0.15, 0.25))
    height = np.sqrt(box.width * box.height * rng.uniform(0.15, 0.42) ** 2 / aspect)
    half = np.array([min(height * aspect, 0.45 * box.width), height]) / 2
    centre = np.clip(points[rng.integers(len(points))], box[:2] + 0.7 * half, box[2:] - 0.7 * half)
    return Box(*(centre - half), *(centre + half))


def _extent(coverage: Floats) -> Box | None:
    return mask_to_box(cv2.convertScaleAbs(coverage, alpha=255))
