"""From the similarities of a crop's patches to the templates' patches, to poses."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from predict.exact.box import BoxSides
from predict.exact.solver import NEAREST, Correspondences, Placement, step
from predict.exact.templates import PATCH, Templates, patch_centres
from viewpoint.geometry.angles import Floats, turn_about_z

RANSAC_TRIALS = 96
# Of the crop against a template. A box round a small visible part enlarges the object.
SCALES, MOST_TURN = (0.6, 3.5), np.radians(50)
NEIGHBOURS = 4  # templates that stand for a pose
# A match's weight falls by e for each step of the first below the patch's best similarity. Past the second it is lost.
TEMPERATURE, WORST_SHORTFALL = 0.07, 0.25
# Neighbouring patches share their errors, so each counts for only this much.
WEIGHT = 0.1
# Any pose gives a patch about this share of its best similarity.
CHANCE = 0.7


def patches_in(box: BoxSides, side: int) -> np.ndarray:
    """Whether each patch of a crop counts as the box's."""
    centres = patch_centres(side)
    if (inside := box.holds(centres, 0.3 * PATCH)).sum() >= len(centres) ** 0.5:
        return inside
    return box._replace(cut=np.zeros(4, bool)).holds(centres, PATCH)  # a thin box may pass between them


class Matches:
    """Of the patches in a box with those of one object's templates."""

    def __init__(
        self,
        templates: Templates,
        hull: Floats,
        descriptors: Floats,
        in_box: np.ndarray,
        box: BoxSides,
        camera: Placement,
    ) -> None:
        """`descriptors` and `in_box` are those of all the crop's patches."""
        self.templates, self.hull, self.box, self._camera, self._in_box = templates, hull, box, camera, in_box
        self._centres, descriptors = patch_centres(camera.side)[self._in_box], descriptors[self._in_box]
        self.template_scores, self._best = templates.skim(descriptors)
        self._similarities = cache(lambda template: descriptors @ templates.descriptors[templates.rows(template)].T)

    def seed(self, template: int) -> tuple[float, Placement]:
        """The template's pose under the turn, zoom and shift that most matches agree with, after their support."""
        rows, camera = self.templates.rows(template), self._camera
        similarities, rotation = self._similarities(template), self.templates.rotations[template]
        best, strengths = similarities.argmax(axis=1), similarities.max(axis=1).clip(0).astype(float) ** 2
        mutual = similarities.argmax(axis=0)[best] == np.arange(len(best))
        # As complex numbers, in which a turn with a zoom is a product.
        source = self.templates.points[rows][best] @ rotation[:2].T @ (1, 1j)
        target = (self._centres - camera.side / 2) @ (1, 1j)
        odds, usual = strengths * (mutual + 0.1) + 1e-9, self.templates.radii[template]
        first, second = np.random.default_rng(0).choice(len(best), (2, RANSAC_TRIALS), p=odds / odds.sum())
        zooms = (target[first] - target[second]) / (source[first] - source[second] + 1e-9)
        plausible = (abs(zooms) > SCALES[0] * usual) & (abs(zooms) < SCALES[1] * usual)
        zooms = np.where(plausible & (abs(np.angle(zooms)) < MOST_TURN), zooms, usual)
        shifts = target[first] - zooms * source[first]
        errors = abs(zooms[:, None] * source + shifts[:, None] - target) / (2 * PATCH)
        support = (1 - errors**2).clip(0) @ (strengths * (mutual + 0.5))
        zoom, shift = zooms[support.argmax()], shifts[support.argmax()]
        translation = np.array([shift.real, shift.imag, camera.focal]) * max(1 / abs(zoom), NEAREST / camera.focal)
        return float(support.max()), camera._replace(R=turn_about_z(np.angle(zoom, deg=True)) @ rotation, t=translation)

    def aligned(self, placement: Placement, reaches: Sequence[float]) -> Placement:
        """A step for each reach: how many patches from where the pose puts it a match is sought."""
        for reach in reaches:
            box = self.box.constraints(placement, self.hull, reach * PATCH / 2)
            placement = step(placement, [self.correspondences(placement, reach).constraints(placement), box])
        return placement

    def correspondences(self, placement: Placement, reach: float) -> Correspondences:
        """Each of the crop's patches shows the points, of those that the pose puts near it, that are most like it."""
        points, similarities, distances = self._nearby(placement)
        logits = (similarities - self._best[:, None]) / TEMPERATURE - distances / (2 * reach**2)
        odds = np.exp(logits.clip(-30))  # smaller numbers are slow
        total = odds.sum(axis=1)
        trust = total / (total + np.exp(-WORST_SHORTFALL / TEMPERATURE)) * self._best.clip(0) ** 2
        moves = self._centres - placement.project(matched := odds @ points / total[:, None])
        trust = trust / (1 + (moves**2).sum(axis=1) / (reach * self.templates.stride(placement.radius)) ** 2)
        return Correspondences(matched, self._centres, WEIGHT * trust / (PATCH / 4) ** 2)

    def score(self, placement: Placement) -> float:
        """By how much the box's patches are more like what the pose puts there than chance would have them."""
        return float((self._agreement(placement) - CHANCE * self._best).clip(0).mean())

    def similarity(self, placement: Placement) -> float:
        """Of the better half of the box's patches to what the pose puts there."""
        return float(np.sort(self._agreement(placement))[len(self._best) // 2 :].mean())

    def visibility(self, placement: Placement) -> Floats:
        """How likely each patch of the crop is to show the object, as a square."""
        shares = np.zeros(len(self._in_box), np.float32)
        shares[self._in_box] = ((self._agreement(placement) / self._best.clip(0.2) - 0.5) / 0.3).clip(0.03, 1)
        return shares.reshape(placement.side // PATCH, -1)

    def _agreement(self, placement: Placement) -> Floats:
        _, similarities, distances = self._nearby(placement)
        return (similarities - 0.1 * distances).max(axis=1)

    def _nearby(self, placement: Placement) -> tuple[Floats, Floats, Floats]:
        """The nearest templates' points; and to each from the crop's patches, similarity and strides squared."""
        nearest, stride = self.templates.nearest(placement.R, NEIGHBOURS), self.templates.stride(placement.radius)
        points = np.concatenate([self.templates.points[self.templates.rows(template)] for template in nearest])
        pixels, centres = (placement.project(points) / stride).astype(np.float32), self._centres / stride
        distances = (centres**2).sum(axis=1)[:, None] - 2 * centres @ pixels.T + (pixels**2).sum(axis=1)
        return points, np.hstack(list(map(self._similarities, nearest))), distances
