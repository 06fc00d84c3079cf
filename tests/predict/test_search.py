import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from predict.model import LABELS
from predict.search import best_rows, refined_angles
from viewpoint.angles import angle_error

RING = np.array([(azimuth, 5, 0, 0) for azimuth in range(0, 360, 10)], LABELS)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30), st.integers(1, 40))
def test_best_rows_are_the_top_of_a_sort(values, count):
    assert np.array(values)[best_rows(np.array(values), count)].tolist() == sorted(values, reverse=True)[:count]


@given(st.floats(0, 360))
def test_refining_finds_angles_between_renders_and_ignores_a_flip(azimuth):
    near, opposite = (angle_error(RING["azimuth"], azimuth + turn) for turn in (0, 180))
    similarities = np.maximum(0.9 - (near / 60) ** 2, 0.88 - (opposite / 60) ** 2)
    found, elevation = refined_angles(similarities, RING, similarities.argmax())
    assert 0 <= found < 360
    assert angle_error(found, azimuth) < 0.5
    assert elevation == pytest.approx(5)
