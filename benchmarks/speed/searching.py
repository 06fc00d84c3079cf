"""From an embedding to its nearest render, in banks of the thesis's size and of ten times that."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.speed import Row, baselines
from benchmarks.speed.building import ONE_CAR
from benchmarks.timing import median_seconds
from predict.estimate.search import best_rows, products, to_bank_space
from predict.model import Model


def search(assets: Path) -> Iterator[Row]:
    """An exact search takes the same time whatever the rows hold, so one car's are repeated."""
    model, query = Model(ONE_CAR), torch.rand(baselines.THESIS_BANK[1])
    baseline = median_seconds(lambda: (baselines.thesis_bank() @ query).argmax(), 15)
    baselines.thesis_bank.cache_clear()

    def nearest(bank: np.ndarray) -> np.ndarray:
        return best_rows(products(to_bank_space(model.reduction[:1], model.reduction), bank)[0], 1)

    for rows in (baselines.THESIS_BANK[0], 10 * baselines.THESIS_BANK[0]):
        bank = np.resize(model.bank, (rows, model.bank.shape[1]))
        ours = median_seconds(partial(nearest, bank), 200)
        yield Row(f"search of {rows:,} rows", baseline, ours, f"{bank.nbytes / 1e6:.0f} MB")
        baseline = ours
