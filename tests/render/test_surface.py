import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from render.surface import Material, Surface, weld

PLAIN = Material(np.ones((1, 1, 4)), np.ones((1, 1, 2)))


def volume(positions):
    return np.linalg.det(positions).sum() / 6


@given(st.integers(0, 1000), st.floats(0.2, 2))
def test_subdividing_keeps_a_solid_closed_and_the_same(seed, limit):
    tetrahedron = np.random.default_rng(seed).random((4, 8))[[(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)]]
    fine = Surface(tetrahedron, np.zeros(4, int), [PLAIN]).subdivided(limit).positions
    assert np.linalg.norm(fine - np.roll(fine, 1, axis=1), axis=2).max() <= limit
    assert volume(fine) == pytest.approx(volume(tetrahedron[..., :3]))
    corners = weld(fine.reshape(-1, 3))[1].reshape(-1, 3)
    edges = set(zip(corners.ravel(), np.roll(corners, 1, axis=1).ravel(), strict=True))
    assert edges == {(b, a) for a, b in edges}
