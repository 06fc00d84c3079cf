import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from predict.belief import Belief
from predict.model import LABELS, to_bank_space
from predict.search import Index, Search, best_rows


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30), st.integers(1, 40))
def test_best_rows_are_the_top_of_a_sort(values, count):
    assert np.array(values)[best_rows(np.array(values), count)].tolist() == sorted(values, reverse=True)[:count]


@given(st.integers(64, 700), st.booleans())
def test_every_row_is_in_one_cell(count, alike):
    bank = np.random.default_rng(count).normal(size=(1 if alike else count, 5)).repeat(count if alike else 1, axis=0)
    cells = Index.of(bank).cells
    assert sorted(cells[cells >= 0]) == list(range(count))


def test_an_index_finds_the_same_rows_and_keeps_the_flip():
    rng, labels = np.random.default_rng(0), np.zeros(30_000, LABELS)
    labels["azimuth"], labels["view"] = rng.uniform(0, 360, len(labels)), np.arange(len(labels))
    turns = np.radians(labels["azimuth"])[:, None] * [1, 2, 4]
    waves = np.c_[np.cos(turns), np.sin(turns)] * [0.15, 1, 0.5, 0.15, 1, 0.5]
    bank = to_bank_space(np.c_[waves, rng.normal(1, 0.2, (len(labels), 3))], None)
    search, queries = (
        Search(bank, labels, Index.of(bank)),
        to_bank_space(bank[:50] + rng.normal(0, 0.03, (50, 9)), None),
    )
    for quick, whole in zip(search(queries, top=3), search.exhaustive(queries), strict=True):
        assert quick.exact < len(bank) / 20
        assert quick.labels[quick.nearest(3)].tolist() == whole.labels[whole.nearest(3)].tolist()
        assert Belief.from_bank(quick).agreement == pytest.approx(Belief.from_bank(whole).agreement, abs=0.03)
        assert Belief.from_bank(quick).agreement < 0.9
