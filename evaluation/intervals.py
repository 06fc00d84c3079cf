"""How much the figures would move with another draw of photos."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

DRAWS, FEWEST_DRAWS, MOST_DRAWN_ROWS = 1000, 200, 10_000_000
Interval = tuple[float, float]


def bootstrap(groups: Sequence[str], figures: Callable[[np.ndarray], dict[str, float]]) -> dict[str, Interval]:
    """The 95% interval of each of the `figures` of some rows. Whole groups are drawn, so one group gives none."""
    names, members = np.unique(groups, return_inverse=True)
    rng, drawn = np.random.default_rng(0), defaultdict(list)
    for _ in range(np.clip(MOST_DRAWN_ROWS // len(members), FEWEST_DRAWS, DRAWS) if len(names) > 1 else 0):
        times = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        for name, value in figures(np.arange(len(members)).repeat(times[members])).items():
            drawn[name].append(value)
    return {
        name: (float(np.percentile(draws, 2.5)), float(np.percentile(draws, 97.5))) for name, draws in drawn.items()
    }
