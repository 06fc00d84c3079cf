import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from evaluation.guesses import Guess
from evaluation.intervals import bootstrap
from evaluation.metrics import Errors, score
from evaluation.readers import Dataset
from evaluation.scoring import score_detections
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint

NAN = math.nan


def test_scores_worked_out_on_paper():
    # The azimuth errors are 2, 10, 25, 100 and 175. The elevation errors are 1 and 12.
    predicted = [(359, 5), (20.1, 20), (65, 0), (0, 0), (185, 0)]
    scores = score(predicted, [(1, 4), (10.1, 8), (90, NAN), (100, NAN), (0, NAN)], [0.95, 0.91, 0.55, 0.55, 0.15])
    assert (scores.count, scores.azimuth.median, scores.flips) == (5, 25, 20)
    assert scores.azimuth.within == {5: 20, 10: 40, 15: 40, 20: 40, 25: 60, 30: 60}
    assert (scores.elevation.median, scores.elevation.within) == (6.5, {5: 50, 10: 50, 15: 100})
    assert scores.calibration_error == pytest.approx((0.14 + 0.1 + 0.15) / 5)
    assert scores.auroc == pytest.approx(5.5 / 6)
    alone = score([(0, 0)], [(0, NAN)], [1])
    assert alone.elevation is alone.auroc is None


def test_geodesic_errors_on_known_rotations():
    predicted, true = (
        [(40, 0, 0), (0, 25, 0), (5, 5, 30), (90, 90, 0), (7, 7, 20)],
        [(0, 0, 0), (0, 0, 0), (5, 5, 0), (0, 0, 0), (7, 7, NAN)],
    )
    assert Errors.of(predicted, true).geodesic == pytest.approx([40, 25, 30, 120, 0], abs=1e-4)
    geodesic = score(predicted, true).geodesic
    assert (geodesic.median, geodesic.within[30]) == (30, 60)


@given(st.lists(st.floats(-180, 180), min_size=6, max_size=6))
def test_geodesic_errors_are_scipy_s(angles):
    first, second = (Rotation.from_euler("ZXZ", [t, e - 90, -a], degrees=True) for a, e, t in (angles[:3], angles[3:]))
    assert Errors.of([angles[:3]], [angles[3:]]).geodesic[0] == pytest.approx(
        np.degrees((first.inv() * second).magnitude()), abs=1e-3
    )


def test_bins_and_error_modes_on_paper():
    true, predicted = [350, 10, 40, 50, 50, 50], [20, 50, 225, 130, 300, 56]
    scores = score(np.c_[predicted, [0] * 6], np.c_[true, [NAN] * 6])
    # Of four bins, the front has three labels and one hit, and the left has three and two.
    assert scores.diagonals[4] == pytest.approx(50)
    # Of sixteen, the answers lie 1, 2, 8, 4, 5 and 0 bins away.
    assert scores.tolerant_16 == pytest.approx(100 * 2 / 6)
    assert list(scores.modes.values()) == pytest.approx(100 * np.array([2, 1, 1, 1, 1]) / 6)
    assert scores.geodesic is scores.calibration_error is None


def test_average_precisions_on_paper():
    def at(x, azimuth, score=None, category="car"):
        return Annotation(
            Source.at(Path("a")), Detection(Box(x, 0, x + 10, 10), category, score), Viewpoint(azimuth, 0)
        )

    dataset = Dataset(
        "", [at(0, 0), at(20, 90), at(40, 180), at(60, 0)], [at(80, 0), at(100, None, category="dontcare")]
    )
    # By score: right; ignored twice; 40 degrees off, in the same one of four bins; a repeat; right. One is missed.
    found = [at(1, 5, 0.9), at(80, 0, 0.85), at(104, 0, 0.84), at(20, 130, 0.8), at(0, 0, 0.7), at(40, 180, 0.6)]
    figures = score_detections(
        [Guess(one.source, one.detection, one.viewpoint) for one in reversed(found)], dataset
    ).figures
    assert figures["AP"] == figures["AVP, 4 bins"] == pytest.approx(100 * (1 + 1 + 3 / 4) / 4)
    assert (
        figures["AVP, 8 bins"]
        == figures["AVP 30°"]
        == figures["ARP 30°"]
        == pytest.approx(100 * (1 + 1 / 2 + 1 / 2) / 4)
    )


def test_intervals_draw_whole_groups():
    values = np.repeat([0, 1], 200)

    def interval(groups):
        return bootstrap(groups, lambda rows: {"mean": values[rows].mean()}).get("mean")

    assert interval(np.arange(400)) == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.01)
    assert interval(values) == (0, 1)
    assert interval(values * 0) is None


def test_the_command_prints_a_row_and_reports_what_it_left_out(command, hog_model, photo, tmp_path):
    photo.save(tmp_path / "car.png")
    (tmp_path / "labels.csv").write_text("image,azimuth,elevation\ncar.png,40,4\ncar.png,220,12\nabsent.png,0,0\n")
    result = command("evaluation", tmp_path, "--model", hog_model)
    assert (
        " ".join(result.stdout.splitlines()[-1].split()[1:-3]) == f"2 | 90.0{' 50.0' * 6} | 4.0 50.0 100.0 100.0 | 50.0"
    )
    assert result.returncode == 1
    assert "line 4: absent.png" in result.stderr
