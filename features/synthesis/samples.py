"""Samples: a crop as an encoder gets it, and what it should say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from features.categories import folder_of
from features.synthesis.catalogue import Catalogue, View
from features.synthesis.framing import close_up_box, object_box, photo_frame, rolled, sample_tilt
from features.synthesis.optics import photograph
from features.synthesis.scene import Compositor, Scene
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Annotation
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Crop, Pixels

# The object is drawn this much larger than the crop, so that the crop's own resampling sets its sharpness.
OVERSIZE = 1.35
LARGEST_OBJECT = 256
LOW_RESOLUTION_SHARE, FEWEST_PIXELS, FEWEST_MILD_PIXELS = 0.5, 11, 24
MASK_SIZE = 32
# From higher than this, a picture that is upside down is just another view.
STEEP = 25
STEEPEST_OF = 8


class Sample(NamedTuple):
    """NaN marks what is not known."""

    crop: Pixels
    aspect: float  # the box's width over its height
    present: bool  # whether it shows a whole object
    angles: Floats  # azimuth, elevation and tilt
    mask: Floats  # (MASK_SIZE, MASK_SIZE): where the object shows
    keypoints: Floats  # (K, 3): x and y as shares of the crop, and 1 where visible
    box: Floats  # the object's, as shares of the crop
    size: Floats  # its length, width and height, in its CAD file's units
    folder: int  # its place among the catalogue's top folders, or -1
    cad: str


@dataclass(frozen=True)
class Mix:
    """What samples are made of. The shares are of all samples."""

    empty: float = 0.04
    close_ups: float = 0.04
    overturned: float = 0.025  # upright ones count as no object, which lets a model tell which way up a CAD file is
    occluded: float = 0.4
    loose: float = 0.09  # in a photo with a margin, and no box
    backgrounds: bool = True
    tilted: bool = True
    steep: float = 0.1  # from among the highest views, which are few
    harsh: bool = True  # with the loose and the steep, and tiny pictures, video and night. They mislead a short run


class Synthesiser:
    def __init__(self, catalogue: Catalogue, crop: Crop, photos: Sequence[Path], mix: Mix) -> None:
        self.catalogue, self._crop, self._mix = catalogue, crop, mix
        self._compositor = Compositor(catalogue, photos, mix.backgrounds, mix.harsh)
        self._side = min(crop.size * OVERSIZE, LARGEST_OBJECT)

    def sample(self, rng: np.random.Generator) -> Sample:
        kind, mix = rng.random(), self._mix
        if kind < mix.empty:
            size = round(self._side), round(self._side / np.exp(rng.normal(0.4, 0.35)))
            return self._unlabelled(self._compositor.empty(size, rng), Box(0, 0, *size).grown(0.9), "", rng)
        drawn = rng.integers(len(self.catalogue), size=STEEPEST_OF if mix.harsh and rng.random() < mix.steep else 1)
        highest = int(drawn[self.catalogue.viewpoints[drawn, 1].argmax()])
        view = self.catalogue.view(highest, mirrored=rng.random() < 0.5)
        if kind < mix.empty + mix.close_ups:
            scene = self._compositor.compose(view, LARGEST_OBJECT, False, rng)
            return self._unlabelled(scene.picture, close_up_box(scene, rng), view.cad, rng)
        if kind < mix.empty + mix.close_ups + mix.overturned and view.spec.upright and view.elevation < STEEP:
            scene = self._compositor.compose(view, self._side, False, rng)
            scene, _ = rolled(scene, float(rng.choice([90, 180, 180, 270])), rng)
            return self._unlabelled(scene.picture, scene.view.box, view.cad, rng)
        if mix.harsh and 0.5 - mix.loose < kind <= 0.5:
            return self._loosely_framed(view, rng)
        return self._boxed(view, kind > 1 - mix.occluded, rng)

    def from_photo(self, label: Annotation, rng: np.random.Generator) -> Sample:
        """A labelled real photo, reframed, exposed anew and perhaps mirrored."""
        photo = read_photo(label.source.path)
        box = photo.checked_box(label.detection.box)
        box = Box(*(box + rng.normal(0, 0.03, 4) * ([box.width, box.height] * 2)))
        crop = photograph(self._crop(photo.picture, box) * np.float32(1 / 255), 1, rng, False)
        angles = np.array(label.viewpoint, float)
        if rng.random() < 0.5 and all(shard.spec.mirror_symmetric for shard in self.catalogue.shards):
            crop, angles = crop[:, ::-1].copy(), np.array([-angles[0] % 360, angles[1], -angles[2]])
        return self._unknown(crop, box.width / box.height, True, "")._replace(angles=angles)

    def _boxed(self, view: View, occluded: bool, rng: np.random.Generator) -> Sample:
        tilt, scale = sample_tilt(view.elevation, rng) * self._mix.tilted, 1.0
        tilt *= 0.2 if occluded and view.spec.on_road and rng.random() < 0.7 else 1  # street cameras are mostly level
        if rng.random() < LOW_RESOLUTION_SHARE + (0.15 if occluded or view.elevation > STEEP else -0.12):
            across = self._side * min(view.box.width, view.box.height) / max(view.box.width, view.box.height)
            fewest = FEWEST_PIXELS * (1.6 if occluded else 1) if self._mix.harsh else FEWEST_MILD_PIXELS
            scale = min(max(fewest / across, 0.1), 1) ** rng.uniform(0.25, 1)
        drawn_scale = min(max(1.7 * scale, 0.35), 1)  # a small photo needs no large scene
        scene, edited = rolled(self._compositor.compose(view, self._side * drawn_scale, occluded, rng), tilt, rng)
        box, bare = (edited, True) if edited else object_box(scene, rng)
        box = _within(box, scene.picture)
        return self._labelled(self._shoot(scene.picture, box, bare, scale / drawn_scale, rng), scene, box, tilt, rng)

    def _loosely_framed(self, view: View, rng: np.random.Generator) -> Sample:
        frame = photo_frame(view.box, rng)
        side = self._side * max(view.box.width, view.box.height) / max(frame.width, frame.height)
        scene = self._compositor.compose(view, side, False, rng, frame)
        whole = Box(0, 0, *scene.picture.shape[1::-1])
        return self._labelled(self._shoot(scene.picture, whole, True, 1, rng), scene, whole, 0, rng)

    def _labelled(self, crop: Pixels, scene: Scene, box: Box, tilt: float, rng: np.random.Generator) -> Sample:
        view, window = scene.view, self._crop.window(box)
        angles, size = np.array([view.azimuth, view.elevation, tilt]), view.extents[[1, 0, 2]] * (1, view.body_share, 1)
        shares = view.box.shifted(-window.x1, -window.y1).scaled(1 / window.width, 1 / window.height)
        edges = np.array(shares) if self._mix.harsh else np.full(4, np.nan)
        known = *self._marks(scene, box), edges, size, self.catalogue.folders.index(folder_of(view.cad))
        return Sample(crop, _aspect(box, rng), True, angles, *known, view.cad)

    def _unlabelled(self, picture: Floats, box: Box, cad: str, rng: np.random.Generator) -> Sample:
        box, mask = _within(box, picture), np.zeros((MASK_SIZE, MASK_SIZE), np.float32)
        scale = min(FEWEST_PIXELS / box.height, 1) ** (rng.random() * (rng.random() < 0.4))
        crop = self._shoot(picture, box, rng.random() < 0.6, scale, rng)
        return self._unknown(crop, _aspect(box, rng), False, cad)._replace(mask=mask)

    def _unknown(self, crop: Pixels, aspect: float, present: bool, cad: str) -> Sample:
        angles, box, size = (np.full(count, np.nan) for count in (3, 4, 3))
        mask = np.full((MASK_SIZE, MASK_SIZE), np.nan, np.float32)
        keypoints = np.full((len(self.catalogue.keypoint_names), 3), np.nan)
        return Sample(crop, aspect, present, angles, mask, keypoints, box, size, -1, cad)

    def _shoot(self, picture: Floats, box: Box, bare: bool, scale: float, rng: np.random.Generator) -> Pixels:
        """The crop, by the code that crops real photos. A `bare` picture ends at the box."""
        outer = box if bare else _within(box.grown(1.15), picture)
        x1, y1, x2, y2 = map(int, outer)
        photo = Image.fromarray(photograph(picture[y1:y2, x1:x2], scale, rng, self._mix.harsh))
        return self._crop(
            photo, Box(*(np.subtract(box, (x1, y1) * 2) * np.tile(photo.size / np.r_[x2 - x1, y2 - y1], 2)))
        )

    def _marks(self, scene: Scene, box: Box) -> tuple[Floats, Floats]:
        window, keypoints = self._crop.window(box), scene.view.keypoints.copy()
        scale = MASK_SIZE / np.array([window.width, window.height])
        mask = cv2.warpAffine(
            scene.shown, np.c_[np.diag(scale), (0.5 - np.array(window[:2])) * scale - 0.5], (MASK_SIZE,) * 2
        )
        points = np.nan_to_num(keypoints[:, :2])
        inside = ((points >= box[:2]) & (points < box[2:])).all(axis=1)
        x, y = (points * inside[:, None]).astype(int).T
        keypoints[:, 2] *= inside & (scene.cover[y, x, 0] < 0.5)
        keypoints[:, :2] = (keypoints[:, :2] - window[:2]) / (window.width, window.height)
        return mask, keypoints


def _within(box: Box, picture: Floats) -> Box:
    """On whole pixels inside the picture, and never empty."""
    height, width = picture.shape[:2]
    x1, y1, x2, y2 = map(round, box.clipped(width, height))
    x1, y1 = min(x1, width - 4), min(y1, height - 4)
    return Box(x1, y1, max(x2, x1 + 4), max(y2, y1 + 4))


def _aspect(box: Box, rng: np.random.Generator) -> float:
    """Now and then wrong, as it is in photos that have been squeezed to a square."""
    return box.width / box.height if rng.random() < 0.96 else float(np.exp(rng.normal(0.1, 0.15)))
