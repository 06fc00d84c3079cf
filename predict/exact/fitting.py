"""From matches to one pose: many guesses are aligned by their patches, and ever fewer are fitted to edges."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predict.exact.edges import Picture
from predict.exact.matching import Matches
from predict.exact.shape import Shape
from predict.exact.solver import Placement, step
from viewpoint.geometry.symmetries import Symmetries


class Round(NamedTuple):
    """The mesh is drawn once, and the pose then takes some steps towards the edges that were found."""

    samples: int  # across the crop
    spreads: tuple[float, ...]  # the samples that each step may be out
    patch_weight: float  # patches keep a rough pose from false edges, but hold a good one back
    inner_edges: bool = True


TEMPLATES, SEEDS = 40, 10
SEEDS_APART, GUESSES_APART = 22, 10  # degrees
# A rotation within this many degrees is right.
TOLERANCE = 15
REACHES = (1.5, 1.2, 1.0, 0.8, 0.8)
# So many guesses take part in each of these rounds, and the winner in the last ones.
HEATS = (5, Round(64, (3, 2.5, 2, 1.5, 1), 1, inner_edges=False)), (2, Round(90, (2, 1.5, 1.5, 1, 1), 0.5))
LAST_ROUNDS = Round(112, (2, 1.5, 1.5, 1, 1, 1, 0.8, 0.8), 0.25), Round(112, (1.5, 1, 0.8, 0.8), 0.25)


class Guess(NamedTuple):
    placement: Placement
    patches: float
    outline: float = 0
    inner_edges: float = 0

    @property
    def score(self) -> float:
        """About the log of its odds against the others. Clutter can fit part of an outline, but hardly all of it."""
        return 110 * self.patches + 5 * self.outline + 10 * self.outline**3 + 10 * self.inner_edges


class Evidence(NamedTuple):
    """What confidence is worked out from. More of each is better."""

    patches: float
    outline: float
    inner_edges: float
    similarity: float
    lead: float  # of its patches' score over that of any other rotation, as a share
    fill: float  # zero, less how far the object falls short of its box's sides, as a share of the crop


@dataclass(frozen=True)
class Fit:
    guesses: list[Guess]  # the best first
    evidence: Evidence


def fit_pose(matches: Matches, shape: Shape, symmetries: Symmetries, picture: Picture) -> Fit:
    seeds = (matches.seed(template) for template in np.argsort(-matches.template_scores)[:TEMPLATES])
    starts = _best((Guess(placement, support) for support, placement in seeds), SEEDS, symmetries, SEEDS_APART)
    moved = (matches.aligned(start.placement, REACHES) for start in starts)
    guesses = aligned = [Guess(placement, matches.score(placement)) for placement in moved]
    for count, heat in HEATS:
        runners = _best(guesses, count, symmetries, GUESSES_APART)
        guesses = [_to_edges(matches, shape, picture, guess.placement, heat) for guess in runners]
    winner, *others = sorted(guesses, key=lambda guess: -guess.score)
    best = winner
    for last in LAST_ROUNDS:
        best = _to_edges(matches, shape, picture, best.placement, last)
    placement, patches = best.placement, best.patches + 1e-6
    rivals = (other for other in aligned if symmetries.angle(placement.R, other.placement.R) > 2 * TOLERANCE)
    rival = max((other.patches for other in rivals), default=0)
    shortfall = matches.box.gaps(placement, shape.hull)[1].clip(0).sum() / placement.side
    lead = (patches - rival) / (patches + rival)
    evidence = Evidence(*best[1:], matches.similarity(placement), lead, -float(shortfall))
    return Fit([winner._replace(placement=placement), *others], evidence)


def _best(guesses: Iterable[Guess], count: int, symmetries: Symmetries, degrees: float) -> list[Guess]:
    """Of those whose rotations are so far apart."""
    kept: list[Guess] = []
    for guess in sorted(guesses, key=lambda guess: -guess.score):
        if not kept or symmetries.angle([other.placement.R for other in kept], guess.placement.R).min() > degrees:
            kept.append(guess)
        if len(kept) == count:
            break
    return kept


def _to_edges(matches: Matches, shape: Shape, picture: Picture, placement: Placement, stage: Round) -> Guess:
    spacing, patches = placement.side / stage.samples, matches.correspondences(placement, REACHES[-1])
    patches = patches._replace(weights=stage.patch_weight * patches.weights)
    edges = picture.edges(shape.view(placement), matches.visibility(placement), spacing, stage.inner_edges)
    for spread in stage.spreads:
        box = matches.box.constraints(placement, shape.hull, spread * spacing / 2)
        pulls = [kind.constraints(placement, spread) for kind in edges]
        placement = step(placement, [*pulls, box, patches.constraints(placement)])
    return Guess(placement, matches.score(placement), *(kind.score(placement) for kind in edges))
