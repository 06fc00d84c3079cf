"""The second tab, in headless Chromium."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from evaluation.readers import read_dataset
from tests.predict.app.driving import Labeller, rows_in

EDGES = ("x1", "y1", "x2", "y2")
MAKEFILE = Path(__file__).parents[3] / "Makefile"


def test_each_step_is_saved_and_opening_again_resumes(tab, street, tmp_path):
    for name in ("<b>a.png", "b.png"):
        street[0].save(tmp_path / name)
    assert tab.open(tmp_path, detect=True).place == "<b>a.png: photo 1 of 2, object 1 of 2: the model's guess"
    azimuth, elevation, tilt = (int(tab.value(name)) for name in ("azimuth", "elevation", "tilt"))
    tab.press("Shift+ArrowRight", "ArrowLeft", "ArrowUp", "q", "o", "Enter")
    assert tab.place == "<b>a.png: photo 1 of 2, object 2 of 2: the model's guess"
    tab.page.reload()
    expect(tab.page.locator("#place")).to_have_text("photo 1 of 2, object 2 of 2")
    tab.wait().press("n")
    assert tab.place == "b.png: photo 2 of 2, object 1 of 2: the model's guess"
    assert tab.open(tmp_path, detect=True).place == "b.png: photo 2 of 2, object 1 of 2: the model's guess"
    tab.press("p")
    assert tab.text("state") == "the model's guess, saved as not confirmed"
    assert rows_in(tmp_path, "confirmed") == [("yes",), ("no",)]
    [label] = read_dataset(tmp_path).labels
    assert (label.source.name, label.occluded) == ("<b>a.png", "1")
    assert label.viewpoint == (azimuth + 9, elevation + 1, tilt + 1)


def test_the_model_turns_with_no_round_trip(tab, crops):
    tab.open(crops).page.route("**/v1/**", lambda route: route.abort())
    first, azimuth, elevation = tab.drawing, int(tab.value("azimuth")), int(tab.value("elevation"))
    tab.press("ArrowLeft")
    assert tab.drawing != first
    tab.drag("#close-up", (0.5, 0.5), (0.4, 0.6))
    assert int(tab.value("azimuth")) > azimuth + 10
    assert int(tab.value("elevation")) > elevation + 10
    tab.press("z")
    assert tab.drawing == first


def test_boxes_are_drawn_moved_resized_and_deleted_and_each_step_is_undone(tab, street, tmp_path):
    street[0].save(tmp_path / "a.png")
    file = tmp_path / "labels.csv"
    file.write_bytes(b"image,x1,y1,x2,y2,azimuth,elevation,tilt,confirmed,notes\r\na.png,520,160,900,350,-320,,,,mine")
    states = [file.read_bytes()]
    tab.open(tmp_path).drag("#whole", (0.1, 0.45), (0.35, 0.6))
    states.append(file.read_bytes())
    drawn = [int(tab.value(edge)) for edge in EDGES]
    assert (drawn[0], drawn[2]) == pytest.approx((84, 344), abs=5)
    assert rows_in(tmp_path, *EDGES, "confirmed")[1] == (*map(str, drawn), "no")

    tab.drag("#whole .picked", (0.5, 0.5), (0.6, 0.5))
    tab.drag("#close-up .picked", (1, 1), (0.9, 1))
    tab.press("Enter", "p")
    states.append(file.read_bytes())
    moved = list(map(int, rows_in(tmp_path, *EDGES)[1]))
    assert moved == pytest.approx([drawn[0] + 26, *drawn[1:]], abs=3)

    tab.page.locator("#whole .box:not(.picked)").click()
    tab.wait().press("Delete")
    assert rows_in(tmp_path, "x1") == [(str(moved[0]),)]
    for state in reversed(states):
        tab.press("z")
        assert file.read_bytes() == state
    expect(tab.page.locator("#undo")).to_be_disabled()


def test_a_false_guess_is_dropped_without_a_row(tab, crops):
    tab.open(crops).press("x", "n", "p")
    assert tab.place == "a.png: photo 1 of 3: no vehicle found"
    tab.press("z")
    assert tab.text("state") == "the model's guess"
    assert not (crops / "labels.csv").exists()


def test_the_least_confident_come_first_and_the_end_gives_the_command(tab, crops, finder):
    (folder := crops / "Ann's $5 cars").mkdir()
    for name, factor in (("a", 1), ("b", 16), ("c", 1)):
        Image.open(crops / f"{name}.png").reduce(factor).save(folder / f"{name}.png")
    (folder / "labels.csv").write_text("image,azimuth\na.png,\nb.png,\nc.png,240\n")
    views = {name: finder.predictor.predict(folder / name) for name in ("a.png", "b.png")}
    assert views["b.png"].confidence < views["a.png"].confidence - 0.001
    tab.open(folder, order="confidence")
    for name in ("b.png", "a.png"):
        assert (tab.text("name"), tab.text("state")) == (name, "the file's box, with the model's guess")
        tab.press("Enter")
    assert "2 confirmed labels; 1 label from elsewhere" in tab.text("counts")
    command = f"{tab.text('commands').splitlines()[-1]} --dry-run -f {shlex.quote(str(MAKEFILE))} PYTHON=python"
    words = shlex.split(subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout)
    assert words[2] == "features.training"
    assert words[5:9] == ["--photos", str(folder / "labels.csv"), "--from", "shipped"]


def test_a_file_from_the_first_release_opens_whole(tab, crops):
    (crops / "a.png").rename(crops / "=a.png")
    rows = ["./=a.png,0,0,200.5,90,49,4,-1,1,yes", "b.png,0,0,210,95,140,5,0,0,no"]
    (crops / "labels.csv").write_text(
        "\n".join(["image,x1,y1,x2,y2,azimuth,elevation,tilt,occluded,confirmed", *rows, ""])
    )
    assert tab.open(crops).text("name") == "c.png"
    tab.press("p", "p")
    assert tab.place == "=a.png: photo 1 of 3, object 1 of 1: confirmed"
    assert [tab.value(name) for name in ("x2", "azimuth", "tilt")] == ["200.5", "49", "-1"]
    expect(tab.page.locator("#occluded")).to_be_checked()
    expect(tab.page.locator("#problems")).to_be_hidden()


def test_a_folder_that_cannot_be_opened_is_named(page, tmp_path):
    assert Labeller(page).open(tmp_path / "gone").text("label-notice") == f"{tmp_path / 'gone'}: no such folder"
    assert re.match(".*: there are no pictures", Labeller(page).open(tmp_path).text("label-notice"))
