import json

import pytest

from evaluation.plots import report_plots
from evaluation.readers import read_dataset
from evaluation.report import write_report
from evaluation.scoring import evaluate_file
from evaluation.table import short_names
from tests.layouts import write

NAME = "<img src=x onerror=alert(1)> $x^$.png"


def test_the_report_is_one_page_in_which_names_stay_text(command, browser, hog_model, photo, tmp_path):
    photo.save(tmp_path / NAME)
    write(
        tmp_path / "labels.csv", f"image,azimuth,elevation,occluded,group\n{NAME},40,4,0,a\n{NAME},220,9,<b>$1$</b>,b\n"
    )
    write(other := tmp_path / "<i>other.csv", f"image,azimuth\n{NAME},50\n{NAME},200\n")
    arguments = "evaluation", tmp_path, "--model", hog_model, "--predictions", other, "--report", tmp_path / "out"
    assert command(*arguments).returncode == 0
    results = json.loads((tmp_path / "out/report.json").read_text())["results"]
    assert [result["figures"]["azimuth within 30°"] for result in results.values()] == [50, 100]
    assert results[str(hog_model)]["intervals"]["mode: flipped"] == [0, 100]

    page = browser.new_page()
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.locator("b, i, script").count() == 0
    assert NAME in page.locator("figcaption").first.inner_text()
    pictures = page.evaluate(
        "[...document.images].map(image => image.src.startsWith('data:') && image.naturalWidth > 0)"
    )
    assert pictures == [True] * (7 + 4)

    write(tmp_path / "out/report.html", "mine")
    assert "will not replace it" in command(*arguments).stderr


@pytest.fixture
def results(tmp_path):
    """Two files of right answers to twelve labels, of which three have an elevation and two are unanswered."""
    rows = [f"{number}.jpg,{90 * (number % 2)},{'5' * (number < 3)}\n" for number in range(12)]
    write(tmp_path / "labels.csv", "image,azimuth,elevation\n" + "".join(rows))
    paths = [tmp_path / run / "an-experiment-with-a-long-name/answers.csv" for run in ("run-a", "run-b")]
    for path in paths:
        write(path, "image,azimuth,elevation\n" + "".join(rows[:10]))
    return {str(path): evaluate_file(path, read_dataset(tmp_path)) for path in paths}


def test_the_report_says_what_its_figures_rest_on_and_fits_a_phone(results, browser, tmp_path):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(write_report(tmp_path / "out", "survey", results, {}).as_uri())
    assert "2 of 12 rows failed" in page.locator(".result").first.inner_text()
    rotation = page.locator("section", has_text="MedErr is the median angle")
    assert rotation.locator("thead th").all_inner_texts() == ["", "run-a", "run-b"]
    assert rotation.locator("tbody tr").first.locator("td").all_inner_texts() == ["3 of 12"] * 2
    assert set(page.locator("tbody th").all_inner_texts()) == {"objects", *next(iter(results.values())).figures}
    lines = """cells => cells.map(cell => {
        const range = document.createRange();
        range.selectNode(cell.firstChild);
        return range.getClientRects().length;
    })"""
    assert set(page.locator("td").evaluate_all(lines)) == {1}
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_no_data_does_not_look_like_no_errors(results):
    [axes] = [axes for axes in report_plots(results) if axes.get_title() == "Errors by true azimuth"]
    assert sorted(text.get_text() for text in axes.texts) == ["0"] * 4 + ["no data"] * 10
    assert [text.get_text().strip() for text in axes.figure.legends[0].texts] == ["run-a", "run-b"]


def test_no_two_results_share_a_name():
    assert short_names(["shipped", "/a/x/model.h5", "/b/x/model.h5", "c/hog.h5"]) == ["shipped", "a", "b", "hog.h5"]
    assert len(set(short_names([f"{'x' * 40}{letter}{'x' * 40}" for letter in "ab"]))) == 2
