"""The reduction: the leading singular vectors of a sample of the bank."""

import torch

from viewpoint.geometry.angles import Floats

SAMPLE_VIEWS = 2048
MOST_DIMENSIONS = 1024


def fit_reduction(embeddings: Floats, dimensions: int) -> Floats:
    """A (D, F) projection for (N, F) embeddings, with D at most N. The mean stays in: removing it costs accuracy."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        rank = min(dimensions + 32, *embeddings.shape)
        _, _, vectors = torch.svd_lowrank(torch.from_numpy(embeddings).float(), rank, niter=4)
    return vectors.T[:dimensions].contiguous().numpy()
