"""Fit each object's confidence on synthetic photos of itself, at new rotations, and of other things."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from features.calibration import SEED, fit_logistic
from features.exact.scenes import PHOTO, among_clutter, framed_photo, hidden, lump, photographed
from features.exact.templates import PatchEncoder
from features.exact.views import framed
from features.synthesis.backgrounds import background
from predict.crop import cut_square
from predict.exact.fitting import TOLERANCE
from predict.exact.objects import ExactObject
from predict.exact.shape import Shape
from predict.exact.solver import Placement
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.geometry.symmetries import turn_about
from viewpoint.running.parallel import core_count, map_in_order
from viewpoint.running.terminal import progress_bar

# What the box holds, in turn. A bare wall or sky is as like a plain face as anything, and only its edges tell.
CONTENTS = ("object", "other", "object", "nothing", "object", "lump", "object", "nothing", "object", "object")
DISTANCES = (4, 16)  # radii
TURN_SPREAD, BOX_SPREAD = 0.2, 0.015  # radians from a template's rotation; shares of the box


def run_trials(
    name: str, subject: ExactObject, others: Sequence[Shape], encode: PatchEncoder, photos: Sequence[Path], count: int
) -> Floats:
    """A row for each: whether the object was there, whether its rotation was found, then the evidence."""

    def trial(index: int) -> list[float]:
        rng, content = np.random.default_rng((SEED, index)), CONTENTS[index % len(CONTENTS)]
        present, stand_in = content == "object", content == "other" and bool(others)
        shape = others[int(rng.integers(len(others)))] if stand_in else subject.shape
        near = subject.templates.rotations[rng.integers(len(subject.templates.rotations))]
        rotation = turn_about(rng.normal(0, TURN_SPREAD, 3))[:3, :3] @ near
        frame, box, placement = synthetic_photo(shape, rotation, photos, rng, shown=present or stand_in)
        if content == "nothing":
            frame = replace(frame, pixels=photographed(_bare(frame.size, photos, rng), rng))
        roi = cut_square(frame, Detection(box), encode.crop)
        fit = subject.fit(roi, subject.match(roi, encode(roi.pixels)))
        error = subject.symmetries.angle(roi.facing @ fit.guesses[0].placement.R, placement.R)
        return [present, present and float(error) <= TOLERANCE, *fit.evidence]

    rows = []
    with progress_bar(f"Calibrating {name}", count) as advance:
        for row in map_in_order(trial, range(count), core_count()):
            rows.append(row)
            advance(1)
    return np.array(rows, float)


def synthetic_photo(
    shape: Shape, rotation: Floats, photos: Sequence[Path], rng: np.random.Generator, shown: bool = True
) -> tuple[Frame, Box, Placement]:
    """With the box of the part that shows. If it is not `shown`, a lump stands in its place."""
    placement = framed(shape, rotation, np.array([0, 0, rng.uniform(*DISTANCES)]), PHOTO)
    view, size = shape.view(placement), (placement.side,) * 2
    cover: Floats = (view.faces >= 0).astype(np.float32)
    colours = shape.colours[view.faces]
    if not (shown and cover.any()):
        colours, cover = lump(size, np.divide(size, 2), 0.34, photos, rng)
    scene = among_clutter(view, colours, cover, photos, rng)
    scene, visible = hidden(scene, cover, lambda centre, share: lump(size, centre, share, photos, rng), rng)
    return *framed_photo(scene, visible, placement, BOX_SPREAD, rng), placement


def fit_calibrations(trials: Sequence[Floats]) -> Floats:
    """(objects, 2, E + 1). The objects share their weights, for want of trials, and each has its own constant."""
    rows, count = np.concatenate(trials), len(trials)
    present, evidence, owners = rows[:, 0] > 0, rows[:, 2:], np.eye(count).repeat(list(map(len, trials)), axis=0)
    weights = _fit_rising(evidence, owners, present), _fit_rising(evidence[present], owners[present], rows[present, 1])
    slopes, offsets, shared = np.split(np.array(weights), [-count - 1, -1], axis=1)
    return np.array([np.c_[slopes, offsets[:, number] + shared[:, 0]] for number in range(count)])


def _bare(size: tuple[int, int], photos: Sequence[Path], rng: np.random.Generator) -> Floats:
    """A corner of a background, enlarged."""
    share = rng.uniform(0.15, 1)
    return cv2.resize(background(size, photos, rng)[: round(share * size[1]), : round(share * size[0])], size)


def _fit_rising(evidence: Floats, owners: Floats, outcomes: np.ndarray) -> Floats:
    """Evidence that would count against is left out: such a weight only cancels another, and fails on real photos."""
    inputs, weights = np.c_[evidence, owners], np.zeros(evidence.shape[1] + owners.shape[1] + 1)
    kept = list(range(inputs.shape[1]))
    while True:
        weights[[*kept, -1]] = fit_logistic(inputs[:, kept], outcomes)
        if (effects := weights[: evidence.shape[1]] * evidence.std(axis=0)).min() >= 0:
            return weights
        kept.remove(worst := int(effects.argmin()))
        weights[worst] = 0
