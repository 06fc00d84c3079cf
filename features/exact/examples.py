"""What a decoder learns from: the patches of synthetic photos, and what the templates have at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from features.exact.scenes import PHOTO, among_clutter, framed_photo, hidden, lump, random_paint
from features.exact.templates import PatchEncoder
from features.exact.views import Renders, TurnedView
from features.synthesis.textures import blend, tinted
from predict.crop import Roi, cut_square
from predict.exact.matching import NEIGHBOURS, patches_in
from predict.exact.objects import ExactObject, sides_in_crop
from predict.exact.solver import Placement
from predict.exact.templates import PATCH, patch_centres
from viewpoint.geometry.angles import Floats, turn_about_z
from viewpoint.geometry.frame import Detection

ABSENT_SHARE = 0.06  # of photos, whose box holds something else
LUMP_SHARE, REPAINTED_SHARE = 0.55, 0.6  # of the things round it; and of the model's other objects among them
# As shares of its sides: how far a box that a person draws may be out, and a detector's.
BOX_SPREADS = (0.02, 0.02, 0.06)
TARGET_SPREAD = 0.4  # strides between patches


class Example(NamedTuple):
    """For the N patches of a crop."""

    patches: Floats  # (N, C)
    descriptors: Floats  # (N, D), as an untrained model gives them
    in_box: np.ndarray
    targets: Floats  # (N, D)
    shown: Floats  # the share of each that shows the object


@dataclass(frozen=True)
class Examples:
    """Example n is the same in every run."""

    objects: Sequence[tuple[ExactObject, Renders]]  # the one to learn, then any others
    encode: PatchEncoder
    photos: Sequence[Path]
    seed: int

    def __getitem__(self, index: int) -> Example:
        rng, subject = np.random.default_rng((self.seed, index)), self.objects[0][0]
        view, present = self._view(0, rng), rng.random() >= ABSENT_SHARE
        colours, cover = view.layers if present else self._thing(np.full(2, PHOTO.size / 2), 0.34, rng)
        scene = among_clutter(subject.shape.view(view.placement), colours, cover, self.photos, rng)
        for _ in range(rng.integers(3)):
            behind, mask = self._thing(rng.uniform(0, PHOTO.size, 2), rng.uniform(0.15, 0.4), rng)
            scene = blend(scene, behind, mask * (1 - cover))
        scene, visible = hidden(scene, cover, lambda centre, share: self._thing(centre, share, rng), rng)
        frame, box = framed_photo(scene, visible, view.placement, rng.choice(BOX_SPREADS), rng)
        roi = cut_square(frame, Detection(box), self.encode.crop)
        patches, (sides, camera) = self.encode(roi.pixels), sides_in_crop(roi)
        placement = camera._replace(R=roi.facing.T @ view.placement.R, t=roi.facing.T @ view.placement.t)
        known = _targets(subject, placement), _shares(visible, roi) * present
        return Example(patches, subject.templates.describe(patches), patches_in(sides, camera.side), *known)

    def _view(self, number: int, rng: np.random.Generator) -> TurnedView:
        subject, renders = self.objects[number]
        return next(renders.tilted(rng.integers(renders.count), subject.shape, [turn_about_z(rng.uniform(0, 360))]))

    def _thing(self, centre: Floats, share: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """As `lump` gives, or another of the model's objects."""
        size = PHOTO.size, PHOTO.size
        if len(self.objects) == 1 or rng.random() < LUMP_SHARE:
            return lump(size, centre, share, self.photos, rng)
        colours, cover = self._view(int(rng.integers(1, len(self.objects))), rng).layers
        if rng.random() < REPAINTED_SHARE:
            colours = tinted(colours.max(axis=2) / max(colours.max(), 0.1), random_paint(rng))
        zoom = 2 * share * PHOTO.size / (PHOTO.size - 2 * PHOTO.padding)
        warp = np.c_[zoom * np.eye(2), centre - zoom * PHOTO.size / 2]
        return cv2.warpAffine(colours, warp, size), cv2.warpAffine(cover, warp, size)


def _targets(subject: ExactObject, placement: Placement) -> Floats:
    """For each patch, the mean descriptor of the nearest templates' points that the pose puts near it."""
    templates = subject.templates
    rows = np.r_[tuple(map(templates.rows, templates.nearest(placement.R, NEIGHBOURS)))]
    offsets = patch_centres(placement.side)[:, None] - placement.project(templates.points[rows])
    distances = (offsets**2).sum(axis=2) / (TARGET_SPREAD * templates.stride(placement.radius)) ** 2
    means = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2) @ templates.descriptors[rows]
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def _shares(visible: Floats, roi: Roi) -> Floats:
    side = len(roi.pixels)
    width = max(round(max(roi.box.width, roi.box.height) * PATCH / side), 1)
    centres = roi.to_frame(patch_centres(side) / side).astype(np.float32) - 0.5
    return cv2.remap(cv2.blur(visible, (width, width)), centres[None], None, cv2.INTER_LINEAR)[0]
