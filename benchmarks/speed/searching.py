"""From an embedding to its nearest render, in banks of the thesis's size and of ten times that."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import torch

from benchmarks.speed import Row, baselines
from benchmarks.speed.building import ONE_CAR
from benchmarks.speed.rendering import FULL_GRID
from benchmarks.timing import median_seconds
from evaluation.metrics import score
from evaluation.readers import read_dataset
from predict import Predictor
from predict.estimate.search import Index, Search
from predict.model import to_bank_space

# Copies of a row differ about as much as neighbouring views do.
JITTER = 0.012


def search(assets: Path) -> Iterator[Row]:
    """The bank is the full-size run's if that has been made, else one car's. Jittered copies fill it up."""
    predictor = Predictor.load(full if (full := FULL_GRID / "model.h5").exists() else ONE_CAR)
    model, labels = predictor.model, read_dataset(assets / "photos/stanford").labels
    outputs = [own.outputs for own in predictor.encode((label.path, label.box) for label in labels)]
    query, rng = torch.rand(baselines.THESIS_BANK[1]), np.random.default_rng(0)
    baseline = median_seconds(lambda: (baselines.thesis_bank() @ query).argmax(), 15)
    baselines.thesis_bank.cache_clear()
    for rows in (baselines.THESIS_BANK[0], 10 * baselines.THESIS_BANK[0]):
        bank, own_labels = np.resize(model.bank, (rows, model.bank.shape[1])), np.resize(model.labels, rows)
        bank[len(model.bank) :] += JITTER * rng.standard_normal(bank[len(model.bank) :].shape, np.float32)
        bank = to_bank_space(bank, None)
        index = Index.of(bank)
        own, turns = Search(bank, own_labels, index), cycle(outputs)
        ours = median_seconds(lambda: own(predictor.queries([next(turns)]))[0].nearest(1), 1000)  # noqa: B023
        size = sum(array.nbytes for array in (bank, own_labels, model.reduction, index.cells, index.centres))
        indexed, whole = (_scores(predictor, how, outputs, labels) for how in (own, own.exhaustive))
        yield Row(
            f"search of {rows:,} rows", baseline, ours, f"{size / 1e6:.0f} MB; {indexed}, and on every row {whole}"
        )
        baseline = ours


def _scores(predictor: Predictor, how, outputs: list, labels: list) -> str:
    beliefs = [predictor.believe(own, how(predictor.queries([own]))[0]) for own in outputs]
    azimuth = score([(own.azimuth, 0) for own in beliefs], [(label.azimuth, 0) for label in labels]).azimuth
    return f"{azimuth.median:.2f}° / {azimuth.within[10]:.1f} / {azimuth.within[30]:.1f}"
