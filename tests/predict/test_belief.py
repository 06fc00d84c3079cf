import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from predict.belief import DEGREES, Belief, find_modes
from predict.keypoints import locate, viewpoint_prior
from predict.model import LABELS
from predict.search import Scan
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.boxes import Box

RING = np.array([(azimuth, 5, 0, 0) for azimuth in range(0, 360, 10)], LABELS)


def bump(centre, spread=5):
    shares = np.exp(-0.5 * (angle_error(DEGREES, centre) / spread) ** 2) + 1e-30
    return shares / shares.sum()


@given(st.floats(0, 360))
def test_a_bank_gives_angles_between_renders_and_keeps_a_flip_as_a_second_mode(azimuth):
    near, opposite = (angle_error(RING["azimuth"], azimuth + turn) for turn in (0, 180))
    belief = Belief.from_bank(Scan(np.maximum(0.9 - (near / 60) ** 2, 0.88 - (opposite / 60) ** 2), RING, len(RING)))
    first, second = find_modes(belief.distribution, belief.azimuth)
    assert 0 <= belief.azimuth < 360
    assert angle_error([belief.azimuth, second.azimuth], [azimuth, azimuth + 180]).max() < 0.6
    assert belief.elevation == pytest.approx(5)
    assert first.probability == pytest.approx(belief.agreement) == pytest.approx(1 / (1 + np.exp(-1)), abs=0.01)


@given(st.floats(0, 360), st.floats(-80, 80), st.floats(-45, 45))
def test_bin_scores_give_back_their_angles(azimuth, elevation, tilt):
    shares = [0.7 * bump(azimuth) + 0.3 * bump(azimuth + 170), bump(2 * elevation), bump(2 * tilt)]
    belief = Belief.from_scores({"angles": np.log(shares), "presence": np.float32(3)})
    assert angle_error([belief.azimuth, belief.elevation, belief.tilt], [azimuth, elevation, tilt]).max() < 0.05
    assert [mode.probability for mode in find_modes(belief.distribution, belief.azimuth)] == pytest.approx([0.7, 0.3])


def test_one_peak_or_none_is_one_mode():
    assert len(find_modes(bump(359, 20), 359)) == len(find_modes(np.full(360, 1 / 360), 10)) == 1


@given(st.floats(0.1, 0.9), st.floats(0.1, 0.9))
def test_keypoints_fall_between_cells(x, y):
    cells = (np.arange(32) + 0.5) / 32
    maps = -((cells - x) ** 2 + (cells[:, None] - y) ** 2)[None] / (2 * 0.02**2)
    [point] = locate(maps, np.array([9.0]), ["hub"], Box(100, 50, 420, 210)).values()
    assert point == pytest.approx((100 + 320 * x, 50 + 160 * y, True, 1), abs=0.15)


def test_the_prior_chooses_between_two_equal_wheels():
    labels = np.array([(azimuth, 5, 0, 0) for azimuth in range(360)], LABELS)
    places = np.where(labels["azimuth"][:, None, None] < 180, (0.2, 0.8), (0.8, 0.8))
    maps = np.zeros((1, 32, 32))
    maps[0, 25, [6, 25]] = 9
    for azimuth, x in ((90, 0.2), (270, 0.8)):
        prior = viewpoint_prior(Belief(azimuth, 5, 0, bump(azimuth), 1), labels, places, 32)
        assert locate(maps + prior, np.zeros(1), ["wheel"], Box(0, 0, 1, 1))["wheel"].x == pytest.approx(x, abs=0.02)
