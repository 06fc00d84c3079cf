import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from predict.estimate.bank import BankEstimator
from predict.estimate.head import HeadEstimator
from predict.estimate.keypoints import locate, viewpoint_prior
from predict.estimate.posterior import DEGREES, Posterior, find_modes
from predict.estimate.search import best_rows
from predict.model import BIN_WIDTHS, LABELS
from viewpoint.geometry.angles import angle_error

RING = np.array([(azimuth, 5, 0, 0) for azimuth in range(0, 360, 10)], LABELS)


def bump(centre, spread=5):
    shares = np.exp(-0.5 * (angle_error(DEGREES, centre) / spread) ** 2) + 1e-30
    return shares / shares.sum()


@given(st.floats(0, 360))
def test_a_bank_gives_angles_between_renders_and_keeps_a_flip_as_a_second_mode(azimuth):
    near, opposite = (angle_error(RING["azimuth"], azimuth + turn) for turn in (0, 180))
    posterior = BankEstimator()({}, np.maximum(0.9 - (near / 60) ** 2, 0.88 - (opposite / 60) ** 2), RING)
    first, second = find_modes(posterior.distribution, posterior.azimuth)
    assert 0 <= posterior.azimuth < 360
    assert angle_error([posterior.azimuth, second.azimuth], [azimuth, azimuth + 180]).max() < 0.6
    assert posterior.elevation == pytest.approx(5)
    assert first.probability == pytest.approx(posterior.agreement) == pytest.approx(1 / (1 + np.exp(-1)), abs=0.01)


@given(st.floats(0, 360), st.floats(-90, 90), st.floats(-180, 180))
@example(0, 90, 180)
@example(0, -90, -180)
def test_bin_scores_give_back_their_angles(azimuth, elevation, tilt):
    shares = [0.7 * bump(azimuth) + 0.3 * bump(azimuth + 170), bump(elevation / BIN_WIDTHS[1]), bump(tilt)]
    posterior = HeadEstimator(BIN_WIDTHS)({"angles": np.log(shares), "presence": np.float32(3)})
    assert (
        angle_error([posterior.azimuth, posterior.elevation, posterior.tilt], [azimuth, elevation, tilt]).max() < 0.05
    )
    assert [mode.probability for mode in find_modes(posterior.distribution, posterior.azimuth)] == pytest.approx(
        [0.7, 0.3]
    )


def test_bins_of_half_a_degree_read_straight_down_as_above_for_a_model_trained_from_above():
    features = {"angles": np.log([bump(0), bump(180), bump(0)]), "presence": np.float32(3)}
    assert HeadEstimator((1, 0.5, 0.5), middle_elevation=32)(features).elevation == pytest.approx(90)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30), st.integers(1, 40))
def test_best_rows_are_the_top_of_a_sort(values, count):
    assert np.array(values)[best_rows(np.array(values), count)].tolist() == sorted(values, reverse=True)[:count]


def test_one_peak_or_none_is_one_mode():
    assert len(find_modes(bump(359, 20), 359)) == len(find_modes(np.full(360, 1 / 360), 10)) == 1


@given(st.floats(0.1, 0.9), st.floats(0.1, 0.9))
def test_keypoints_fall_between_cells(x, y):
    cells = (np.arange(32) + 0.5) / 32
    maps = -((cells - x) ** 2 + (cells[:, None] - y) ** 2)[None] / (2 * 0.02**2)
    [point] = locate(maps, np.array([9.0]), lambda shares: shares * (320, 160) + (100, 50))
    assert point == pytest.approx((100 + 320 * x, 50 + 160 * y, True, 1), abs=0.15)


def test_the_prior_chooses_between_two_equal_wheels():
    labels = np.array([(azimuth, 5, 0, 0) for azimuth in range(360)], LABELS)
    points = np.where(labels["azimuth"][:, None, None] < 180, (0.2, 0.8), (0.8, 0.8))
    maps = np.zeros((1, 32, 32))
    maps[0, 25, [6, 25]] = 9
    for azimuth, x in ((90, 0.2), (270, 0.8)):
        prior = viewpoint_prior(Posterior(azimuth, 5, 0, bump(azimuth), 1), labels, points, 32)
        assert locate(maps + prior, np.zeros(1), lambda shares: shares)[0].x == pytest.approx(x, abs=0.02)
