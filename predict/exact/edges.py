"""Fit the mesh to the picture. Each of its edges looks across itself for the like, and the pose follows them all."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from predict.exact.box import BoxSides
from predict.exact.shape import View
from predict.exact.solver import Constraints, Placement
from viewpoint.geometry.angles import Floats

REACH, FLANK = 10, 3  # samples to each side: that an edge may move, and that tell it
OUTLINE_POINTS, INNER_POINTS = 200, 250
COLOUR_BINS = 16
OUTLINE_WEIGHT, INNER_WEIGHT = 0.15, 0.2
# Steps of colour that are about as likely noise as an edge; and the log of the odds of a perfect inner match.
CONTRAST, INNER_CONTRAST, SHARPNESS = 0.08, 0.012, 3.0
ALIKE_OUTSIDE = 0.3  # what lies beyond the outline may well have the object's colour
# The mean of an edge's posterior lies only part of the way to it, so steps are lengthened.
OVERSHOOT = 1.7
OFFSETS = np.arange(-REACH, REACH + 1)


class Edges(NamedTuple):
    points: Floats  # (N, 3), on the object
    pixels: Floats  # (N, 2), where the search is centred
    normals: Floats  # (N, 2)
    odds: Floats  # (N, 2 REACH + 1): that the edge lies at each sample, against chance
    spacing: float  # pixels between samples
    weight: float

    def constraints(self, placement: Placement, spread: float) -> Constraints:
        """`spread` is how many samples the pose may still be out."""
        misses, odds = self._posterior(placement, spread)
        total = odds.sum(axis=1) + 1e-9
        shifts = (odds * misses).sum(axis=1) / total
        weights = self.weight * total / (total + 1) / (spread * self.spacing) ** 2
        return Constraints(self.points, self.normals, OVERSHOOT * shifts * self.spacing, weights)

    def score(self, placement: Placement, spread: float = 0.7) -> float:
        """The mean log of the odds, of which a share is chance."""
        return float(np.log((self._posterior(placement, spread)[1].sum(axis=1) + 1) / 2).sum() / (len(self.odds) + 10))

    def _posterior(self, placement: Placement, spread: float) -> tuple[Floats, Floats]:
        moved = ((placement.project(self.points) - self.pixels) * self.normals).sum(axis=1) / self.spacing
        misses = OFFSETS - moved[:, None]
        return misses, self.odds * np.exp(misses**2 / (-2 * spread**2)) / (spread * np.sqrt(2 * np.pi))


@dataclass(frozen=True)
class Picture:
    colours: Floats  # (side, side, 3), from 0 to 1
    in_box: np.ndarray  # (side, side)
    box: BoxSides

    @classmethod
    def of(cls, pixels: np.ndarray, box: BoxSides) -> "Picture":
        centres = np.indices(pixels.shape[:2])[::-1].reshape(2, -1).T + 0.5
        return cls(pixels / np.float32(255), box.holds(centres).reshape(pixels.shape[:2]), box)

    def edges(self, view: View, visible: Floats, spacing: float, inner: bool) -> list[Edges]:
        """The outline, then any inner edges. `visible` weighs each patch by how likely it is to show the object."""
        mask, visible = (view.faces >= 0).astype(np.uint8), cv2.resize(visible, view.faces.shape)
        colours = cv2.GaussianBlur(self.colours, (0, 0), spacing / 2)
        weights = cv2.erode(mask, np.ones((5, 5), np.uint8)) * self.in_box * visible
        kinds = (self._outline, self._inner) if inner else (self._outline,)
        return [find(view, mask, colours, weights, spacing) for find in kinds]

    def _outline(self, view: View, mask: np.ndarray, colours: Floats, weights: Floats, spacing: float) -> Edges:
        rim = mask > cv2.erode(mask, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        slopes = -_gradient(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 2))
        pixels, faces, normals = self._chosen(view, rim, slopes, OUTLINE_POINTS, spacing)
        pixels = pixels + normals * 0.45  # from the middle of the last pixel to its edge
        across = _profiles(colours, pixels, normals, spacing)
        steps = across[:, FLANK + 1 : -FLANK + 1] - across[:, FLANK - 1 : -FLANK - 1]
        contrast = np.sqrt((steps**2).sum(axis=2))
        contrast = contrast**2 / (contrast**2 + CONTRAST**2 + (contrast**2).mean(axis=1, keepdims=True)) + 0.02
        owned = _profiles(_ownership(colours, mask, weights), pixels, normals, spacing)
        owned = np.lib.stride_tricks.sliding_window_view(owned, 2 * FLANK + 1, axis=1)
        inside, outside = owned[..., :FLANK].mean(axis=2), 1 - owned[..., FLANK + 1 :].mean(axis=2)
        odds = contrast * ((inside + 0.05) * (outside + ALIKE_OUTSIDE)) ** 2
        odds = odds / (odds.mean(axis=1, keepdims=True) + 0.02)
        return Edges(view.points(pixels, faces), pixels, normals, odds, spacing, OUTLINE_WEIGHT)

    def _inner(self, view: View, mask: np.ndarray, colours: Floats, weights: Floats, spacing: float) -> Edges:
        cover = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), spacing * 0.8)
        drawn = cv2.GaussianBlur(_lit(view, colours, weights), (0, 0), spacing * 0.8) / (cover[..., None] + 1e-6)
        slopes = _gradient(drawn)
        slopes = np.take_along_axis(slopes, (slopes**2).sum(axis=3).argmax(axis=2)[..., None, None], axis=2)[:, :, 0]
        strength = np.hypot(slopes[..., 0], slopes[..., 1]) * (cover > 0.99)
        peaks = (strength == cv2.dilate(strength, np.ones((3, 3), np.uint8))) & (strength * spacing > 0.004)
        pixels, faces, normals = self._chosen(view, peaks, slopes, INNER_POINTS, spacing)
        middle = slice(REACH, -REACH)
        share = (_profiles(cover, pixels, normals, spacing)[:, middle] > 0.9)[..., None].astype(np.float32)
        count = share.sum(axis=1, keepdims=True) + 1e-6
        wanted = _profiles(drawn, pixels, normals, spacing)[:, middle]
        wanted = (wanted - (wanted * share).sum(axis=1, keepdims=True) / count) * share
        found = np.lib.stride_tricks.sliding_window_view(_profiles(colours, pixels, normals, spacing), 2 * FLANK + 1, 1)
        kernel = share[:, None]
        variances = ((found**2 @ kernel) - (found @ kernel) ** 2 / count[:, None]).sum(axis=(2, 3)).clip(0)
        noise = 3 * (2 * FLANK + 1) * INNER_CONTRAST**2
        correlations = np.einsum("nsck,nkc->ns", found, wanted) / np.sqrt(
            (variances + noise) * ((wanted**2).sum(axis=(1, 2))[:, None] + noise)
        )
        odds = np.exp(SHARPNESS * correlations)
        odds = odds / odds.mean(axis=1, keepdims=True)
        return Edges(view.points(pixels, faces), pixels, normals, odds, spacing, INNER_WEIGHT)

    def _chosen(
        self, view: View, marked: np.ndarray, slopes: Floats, most: int, spacing: float
    ) -> tuple[Floats, np.ndarray, Floats]:
        """Some of the marked pixels that are in the box or near it, their faces, and their slopes' directions."""
        rows, columns = np.nonzero(marked)
        pixels = np.c_[columns, rows] + 0.5
        near = np.flatnonzero(self.box.holds(pixels, 2 * spacing))
        near = np.random.default_rng(0).permutation(near)[:most]
        slopes = slopes[rows[near], columns[near]]
        normals = slopes / (np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-12)
        return pixels[near], view.faces[rows[near], columns[near]], normals


def _gradient(picture: Floats) -> Floats:
    return np.stack([cv2.Sobel(picture, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))], axis=-1)


def _profiles(picture: Floats, pixels: Floats, normals: Floats, spacing: float) -> Floats:
    """The picture along each normal. Three lines side by side are averaged, which weakens edges that run otherwise."""
    if not len(pixels):
        return np.zeros((0, 2 * (REACH + FLANK) + 1, *picture.shape[2:]), np.float32)
    along = np.arange(-REACH - FLANK, REACH + FLANK + 1)[:, None] * spacing
    line, aside = pixels[:, None] - 0.5 + along * normals[:, None], normals[:, None, ::-1] * (1, -1) * 1.5 * spacing
    lines = ((line + side * aside).astype(np.float32) for side in (-1, 0, 1))
    return np.mean([cv2.remap(picture, at, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for at in lines], axis=0)


def _ownership(colours: Floats, mask: np.ndarray, weights: Floats) -> Floats:
    """How likely each pixel's colour is the object's, by histograms from within and without its outline."""
    levels = (np.sqrt(colours.clip(0)) * (COLOUR_BINS - 1e-3)).astype(np.int32)
    bins = (levels[..., 0] * COLOUR_BINS + levels[..., 1]) * COLOUR_BINS + levels[..., 2]
    around = cv2.dilate(mask, np.ones((5, 5), np.uint8)) == 0
    inside, outside = (
        (np.bincount(bins.ravel(), part.ravel(), COLOUR_BINS**3) + 0.5) / (part.sum() + 100)
        for part in (weights, around)
    )
    return (inside / (inside + outside)).astype(np.float32)[bins]


def _lit(view: View, colours: Floats, weights: Floats) -> Floats:
    """The view over black, under the light that makes it most like the picture."""
    shown = view.faces >= 0
    faces, weights = view.faces[shown], weights[shown]
    normals = view.shape.normals.take(faces, axis=0) @ view.placement.R.T.astype(np.float32)
    normals *= -np.sign(normals[:, 2:])
    albedo, terms = view.shape.colours.take(faces, axis=0), np.c_[np.ones(len(faces), np.float32), normals]
    weighted = terms[::3].T * (weights[::3] * (albedo[::3] ** 2).sum(axis=1))
    seen = terms[::3].T @ (weights[::3] * (albedo[::3] * colours[shown][::3]).sum(axis=1))
    light = np.linalg.solve(weighted @ terms[::3] + np.eye(4), seen + (0.6, 0, 0, -0.3))
    drawn = np.zeros_like(colours)
    drawn[shown] = albedo * (terms @ light).clip(0.02)[:, None]
    return drawn
