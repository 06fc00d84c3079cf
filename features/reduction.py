"""The reduction: the leading singular vectors of a sample of the bank."""

import numpy as np

from viewpoint.geometry.angles import Floats, azimuth_bin

SAMPLE_VIEWS = 2048
MOST_DIMENSIONS = 1024
# A head's embedding starts with this many values that tell the view. The rest tell the object's appearance.
VIEW_WIDTH = 96
MOST_APPEARANCE, APPEARANCE_LENGTH = 16, 0.3  # dimensions, and their usual length beside the view's
FISHER_BINS, FISHER_FLOOR = 72, 0.05


def fit_reduction(embeddings: Floats, dimensions: int) -> Floats:
    """A (D, F) projection for (N, F) embeddings, with D at most N. The mean stays in: removing it costs accuracy."""
    rows = embeddings.astype(np.float32, copy=False)
    basis = np.random.default_rng(0).standard_normal((min(dimensions + 32, *rows.shape), rows.shape[1]), np.float32)
    for _ in range(5):  # subspace iteration
        basis = np.linalg.qr(rows @ basis.T)[0].T @ rows
    return np.linalg.svd(basis, full_matrices=False)[2][:dimensions]


def fit_head_reduction(embeddings: Floats, cads: np.ndarray, dimensions: int) -> Floats:
    """Mostly of the view. Of appearance it keeps what sets the CAD models apart, and weakly."""
    appearance = embeddings[:, VIEW_WIDTH:].astype(np.float32)
    means = np.stack([appearance[cads == cad].mean(axis=0) for cad in np.unique(cads)])
    shared = means.mean(axis=0)
    apart = fit_reduction(means - shared, min(len(means) - 1, MOST_APPEARANCE, dimensions // 4))
    apart -= np.outer(apart @ shared, shared) / (shared @ shared)
    apart *= APPEARANCE_LENGTH / max(np.linalg.norm(appearance @ apart.T, axis=1).mean(), 1e-6)
    view = fit_reduction(embeddings[:, :VIEW_WIDTH], dimensions - len(apart))
    return np.vstack([np.pad(view, ((0, 0), (0, len(shared)))), np.pad(apart, ((0, 0), (VIEW_WIDTH, 0)))])


def fisher_weights(rows: Floats, viewpoints: Floats) -> Floats:
    """For each dimension of (N, D) rows: greater the more it varies with the viewpoint, and the less with all else."""
    rest = rows
    for angles in viewpoints.T:
        bins = np.unique(azimuth_bin(angles, FISHER_BINS), return_inverse=True)[1]
        rest = rest - np.stack([rest[bins == number].mean(axis=0) for number in range(bins.max() + 1)])[bins]
    floor = FISHER_FLOOR * rows.std(axis=0).mean() + 1e-9  # a few renders may not vary at all within a bin
    return np.sqrt(((rows - rest).std(axis=0) + floor) / (rest.std(axis=0) + floor)).astype(np.float32)
