import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from predict.detect.voting import elect
from viewpoint.geometry.boxes import overlaps


@given(st.integers(0, 2**32), st.integers(1, 5))
def test_each_object_gets_one_box_whatever_votes_for_its_parts(seed, count):
    rng = np.random.default_rng(seed)
    truth = np.array([(200 * number, 0, 200 * number + 150, 100) for number in range(count)])
    wholes = truth.repeat(20, axis=0) + rng.normal(0, 3, (20 * count, 4))
    boxes = np.r_[wholes, (truth - (0, 0, 110, 60)).repeat(4, axis=0)]
    found = [box for _, box in elect(boxes, rng.uniform(0.7, 1, len(boxes)), np.full(len(boxes), 0.6))]
    assert len(found) == count and overlaps(truth, found).max(axis=1).min() > 0.9


@pytest.mark.parametrize(("probability", "likeness"), [(0.1, 0.9), (0.9, 0.05)])
def test_patches_that_are_doubtful_or_unlike_the_object_elect_nothing(probability, likeness):
    assert not list(elect(np.tile((0.0, 0, 50, 50), (9, 1)), np.full(9, probability), np.full(9, likeness)))
