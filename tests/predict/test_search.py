import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from predict.search import best_rows


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30), st.integers(1, 40))
def test_best_rows_are_the_top_of_a_sort(values, count):
    assert np.array(values)[best_rows(np.array(values), count)].tolist() == sorted(values, reverse=True)[:count]
