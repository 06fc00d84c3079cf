import json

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
