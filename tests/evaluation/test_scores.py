import math

import pytest

from evaluation.metrics import score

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


def test_the_command_prints_a_row_and_reports_what_it_left_out(command, hog_model, photo, tmp_path):
    photo.save(tmp_path / "car.png")
    (tmp_path / "labels.csv").write_text("image,azimuth,elevation\ncar.png,40,4\ncar.png,220,12\nabsent.png,0,0\n")
    result = command("evaluation", tmp_path, "--model", hog_model)
    assert (
        " ".join(result.stdout.splitlines()[-1].split()[1:-3]) == f"2 | 90.0{' 50.0' * 6} | 4.0 50.0 100.0 100.0 | 50.0"
    )
    assert result.returncode == 1
    assert "line 4: absent.png" in result.stderr
