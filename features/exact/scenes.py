"""Synthetic photos of an exact object: in another light, among clutter, partly hidden, and through a poor camera."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from features.synthesis.backgrounds import background, photo_patch
from features.synthesis.optics import photograph
from features.synthesis.textures import blend, noise, shaded, tinted
from predict.exact.shape import View
from predict.exact.solver import Placement
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Crop, Pixels
from viewpoint.geometry.frame import Frame

PHOTO = Crop(280, 45)  # how a whole synthetic photo frames its object
MOST_CLUTTER = 8
HIDDEN_SHARE, LEAST_VISIBLE = 0.7, 0.15
SCALES = (0.2, 0.7)  # of the photo's pixels to the crop's
# A mesh whose faces are all within this of one grey has no colours of its own, and may have any in a photo.
COLOURLESS = 0.02


def among_clutter(
    view: View, colours: Floats, cover: Floats, photos: Sequence[Path], rng: np.random.Generator
) -> Floats:
    """`colours` (H, W, 3) and `cover` (H, W) show the object as `view` has it. All values run from 0 to 1."""
    size = cover.shape[::-1]
    scene = background(size, photos, rng)
    for _ in range(rng.integers(MOST_CLUTTER + 1)):
        scene = blend(scene, *lump(size, rng.uniform(0, size), rng.uniform(0.1, 0.35), photos, rng))
    offset = rng.normal(0, size[0] / 30, 2).astype(int).tolist()
    shadow = cv2.GaussianBlur(np.roll(cover, offset, (0, 1)), (0, 0), size[0] / 40)
    scene = shaded(scene, 1 - shadow * np.float32(rng.uniform(0, 0.6)))
    if is_colourless(view.shape.colours):
        colours = colours * random_paint(rng)
    return blend(scene, _relit(view, colours, rng), cover)


def lump(
    size: tuple[int, ...], centre: Floats, share: float, photos: Sequence[Path], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The colours and the cover of some other thing, round or angular, that reaches that share of the picture."""
    count = rng.choice([4, 5, 7, 24])
    angles = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * 2 * np.pi / count
    corners = (np.cos(angles) + 1j * np.sin(angles) * rng.uniform(0.2, 1)) * np.exp(1j * rng.uniform(0, np.pi))
    cover = np.zeros(size[::-1], np.float32)
    cv2.fillPoly(cover, [(np.c_[corners.real, corners.imag] * share * size[0] + centre).astype(np.int32)], 1)
    cover = cv2.GaussianBlur(cover, (0, 0), 0.8)
    if photos and rng.random() < 0.3:
        return photo_patch(size, photos, rng), cover
    relief = noise(size, (rng.uniform(2, 8),) * 2, rng)[..., 0]
    tones = 0.4 + 0.6 * cv2.blur(cover, (size[0] // 10,) * 2) + 0.1 * relief + 0.15 * (relief > rng.uniform(0, 2))
    return tinted(tones.astype(np.float32), 0.8 * random_paint(rng)), cover


def hidden(
    scene: Floats, cover: Floats, thing: Callable[[Floats, float], tuple[Floats, Floats]], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Mostly with a few things in front, which `thing` gives by their centre and reach. Also what still shows."""
    visible = cover
    for _ in range(rng.integers(1, 4) * (rng.random() < HIDDEN_SHARE)):
        front, hides = thing(rng.uniform(0.2, 0.8, 2) * cover.shape[::-1], rng.uniform(0.2, 0.45))
        if (visible * (1 - hides)).sum() > LEAST_VISIBLE * cover.sum():
            scene, visible = blend(scene, front, hides), visible * (1 - hides)
    return scene, visible


def framed_photo(
    scene: Floats, visible: Floats, placement: Placement, box_spread: float, rng: np.random.Generator
) -> tuple[Frame, Box]:
    """With its camera, and the box of what is visible, whose sides are out by about that share."""
    size = placement.side, placement.side
    # Thickened, so that the box of a sheet that is seen edge on has a width.
    box = mask_to_box(cv2.dilate((255 * visible).astype(np.uint8), np.ones((2, 2), np.uint8))) or Box(0, 0, *size)
    box = Box(*(box + rng.normal(0, box_spread, 4) * np.tile((box.width, box.height), 2)).tolist())
    camera = Camera(placement.focal, placement.focal).for_picture(*size)
    return Frame(photographed(scene, rng), size, Box(0, 0, *size), camera), box


def photographed(scene: Floats, rng: np.random.Generator) -> Pixels:
    small = photograph(scene, rng.uniform(*SCALES), rng)
    return cv2.resize(small, scene.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def is_colourless(colours: Floats) -> bool:
    return bool(np.ptp(colours) < COLOURLESS)


def random_paint(rng: np.random.Generator) -> Floats:
    return (rng.uniform(0.2, 1.1) * (1 - rng.random() * rng.random(3) ** 0.5)).astype(np.float32)


def _relit(view: View, colours: Floats, rng: np.random.Generator) -> Floats:
    normals, lamp = view.normals(), rng.normal((0, 0, -1), 1)
    normals = cv2.GaussianBlur(normals, (0, 0), 1)
    lamp = (lamp / np.linalg.norm(lamp)).astype(np.float32)
    halfway = (lamp - (0, 0, 1)) / np.linalg.norm(lamp - (0, 0, 1))
    light = rng.uniform(0.45, 0.9) + rng.uniform(0.1, 0.6) * (normals @ lamp).clip(0)
    light = light * (1 + 0.1 * noise(normals.shape[1::-1], (3, 3), rng)[..., 0])
    glint = (normals @ halfway).clip(0.5) ** rng.uniform(10, 60) * rng.uniform(0, 0.6) ** 2
    return shaded(colours, light.astype(np.float32)) + glint[..., None].astype(np.float32)
