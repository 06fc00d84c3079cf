"""Fit a model's confidence on synthetic images of CAD models that it may not look up."""

from collections.abc import Sequence

import numpy as np

from features.synthesis.samples import Sample, Synthesiser
from predict.encoder import Features
from predict.estimate.confidence import Calibration, evidence, logistic
from predict.estimate.posterior import TOLERANCE, Posterior
from predict.model import Model
from predict.pipeline import Pipeline
from viewpoint.geometry.angles import Floats, angle_error
from viewpoint.running.parallel import core_count, map_in_order
from viewpoint.running.terminal import progress_bar

Trial = tuple[Sample, Posterior]
SEED = 2**31
# Pulls the weights towards nothing, so that a few samples that happen to separate cannot give certainty.
RIDGE = 0.3


def run_trials(model: Model, category_name: str, synthesiser: Synthesiser, count: int) -> list[Trial]:
    """Each sample's CAD model is left out of the search, unless it is the only one."""
    pipeline, numbers = Pipeline(model), {cad.name: number for number, cad in enumerate(model.description.cads)}
    category = pipeline.categories.of(category_name)

    def encode(index: int) -> tuple[Sample, list[Features]]:
        sample = synthesiser.sample(np.random.default_rng((SEED, index)))
        return sample, pipeline.encoder([sample.crop], [sample.aspect], category.head)

    trials = []
    with progress_bar("Calibrating", count) as advance:
        for sample, features in map_in_order(encode, range(count), core_count()):
            [estimate] = pipeline.estimate(features, category, [numbers.get(sample.cad, -1)])
            trials.append((sample, estimate.posterior))
            advance(1)
    return trials


def fit_calibration(trials: Sequence[Trial], doubt: float = 0) -> Calibration:
    """`doubt` is taken from the log odds of presence."""
    scores = np.array([evidence(posterior) for _, posterior in trials])
    present = np.array([sample.present for sample, _ in trials])
    right = np.array([angle_error(posterior.azimuth, sample.angles[0]) <= TOLERANCE for sample, posterior in trials])
    slope, constant = fit_logistic(scores[:, 1:2], present)
    return Calibration((0.0, slope, constant - doubt), fit_logistic(scores[present, :2], right[present]))


def fit_logistic(scores: Floats, outcomes: np.ndarray) -> tuple[float, ...]:
    """The weights of (N, C) scores, then the constant, by Newton's method."""
    mean, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-6
    inputs = np.c_[(scores - mean) / spread, np.ones(len(scores))]
    weights = np.zeros(inputs.shape[1])
    for _ in range(30):
        probabilities = logistic(inputs @ weights)
        curvature = inputs.T * (probabilities * (1 - probabilities)) @ inputs + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (outcomes - probabilities) - RIDGE * weights)
    slopes = weights[:-1] / spread
    return *slopes.tolist(), float(weights[-1] - slopes @ mean)
