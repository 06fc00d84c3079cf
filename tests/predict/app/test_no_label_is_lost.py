"""Ways in which labelling could damage a label, in headless Chromium."""

import os
import shutil
import subprocess
import time
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.predict.app.driving import Labeller, rows_in, serving

HEADER = "image,x1,y1,x2,y2,azimuth,elevation,confirmed\n"
SHEET = HEADER.replace("\n", ",notes\n") + (
    'a.png,1.5,2,150,80,40.25,4,,très près\nb.png,1,2,150,80,141,,,"two\nlines; with, ""marks"""\nc.png,,,,,-120,5,,é\n'
)


def held_up(tab, call, *keys):
    """Press keys while the first one's call is still under way."""
    held = []
    tab.page.route(call, lambda route: held.append(route), times=1)
    tab.page.keyboard.press(keys[0])
    deadline = time.monotonic() + 30
    while not held:
        assert time.monotonic() < deadline
        tab.page.wait_for_timeout(10)
    for key in keys[1:]:
        tab.page.keyboard.press(key)
    held[0].continue_()
    tab.wait()


def test_enter_just_after_n_or_p_confirms_nothing_unseen(tab, crops):
    first = tab.open(crops).value("azimuth")
    held_up(tab, "**/changes*", "n", "Enter")
    assert tab.text("name") == "b.png"
    held_up(tab, "**/objects?photo=a.png*", "p", "Enter")
    assert tab.text("name") == "a.png"
    assert rows_in(crops, "image", "azimuth", "confirmed") == [("a.png", first, "no")]


def test_keys_at_any_speed_give_each_photo_its_own_angles(tab, crops):
    tab.open(crops)
    for number, key in enumerate(["n", "Enter", "p", "Enter", "p", "p", "Enter", "n", "Enter"] * 3):
        tab.page.keyboard.press(key)
        tab.page.wait_for_timeout(number * 7 % 40)
    tab.wait()
    rows = rows_in(crops, "image", "azimuth")
    assert 0 < len(rows) == len(dict(rows))
    assert all(abs(int(azimuth) - {"a": 40, "b": 140, "c": 240}[name[0]]) < 15 for name, azimuth in rows)


def test_f_just_after_enter_turns_neither_photo(tab, crops):
    first = tab.open(crops).value("azimuth")
    held_up(tab, "**/changes*", "Enter", "f")
    assert rows_in(crops, "image", "azimuth") == [("a.png", first)]
    shown = tab.place, tab.value("azimuth"), tab.drawing
    assert shown == (tab.open(crops).place, tab.value("azimuth"), tab.drawing)


def test_enter_on_a_focused_button_presses_that_button(tab, crops):
    tab.open(crops)
    for button, name in (("#skip", "b.png"), ("#back", "a.png"), ("#open", "b.png")):
        tab.page.focus(button)
        tab.press("Enter")
        assert tab.text("name") == name
    assert rows_in(crops, "image", "confirmed") == [("a.png", "no")]


def test_a_held_key_confirms_once(tab, crops):
    tab.open(crops)
    for _ in range(3):
        tab.page.keyboard.down("Enter")
        tab.wait()
    tab.page.keyboard.up("Enter")
    assert rows_in(crops, "image") == [("a.png",)]


def test_a_second_tab_neither_undoes_nor_doubles_a_row(new_page, crops):
    one, other = (Labeller(new_page()).open(crops) for _ in range(2))
    one.type("azimuth", 77)
    one.press("Enter")
    other.press("n")
    assert rows_in(crops, "azimuth", "confirmed") == [("77", "yes")]

    one.type("x1", 12)
    one.press("Enter")
    other.press("Enter")
    assert "Not saved. b.png: its rows were changed" in other.text("label-notice")
    assert (other.value("x1"), other.text("state")) == ("12", "confirmed")
    other.press("f", "Enter")
    saved = rows_in(crops, "image", "x1", "azimuth")
    assert [row[:2] for row in saved] == [("a.png", "0"), ("b.png", "12")]
    one.press("z")
    assert "Not undone" in one.text("label-notice")
    assert rows_in(crops, "image", "x1", "azimuth") == saved


def test_a_change_whose_answer_is_lost_is_made_once(tab, crops):
    def lose_the_answer(route):
        lost.append(route.fetch().status)
        route.abort()

    lost = []
    (crops / "labels.csv").write_text(text := HEADER + "a.png,0,0,150,80,1,2,\n" * 2)
    tab.open(crops)
    for key, count in (("x", 1), ("Enter", 1), ("Enter", 2), ("z", 1), ("z", 1), ("z", 2)):
        tab.page.route("**/changes*", lose_the_answer, times=1)
        tab.press(key)
        assert (len(rows_in(crops)), tab.text("label-notice")) == (count, "")
    assert (crops / "labels.csv").read_text().splitlines()[1:] == text.splitlines()[1:]
    assert lost == [200] * 6


def test_the_work_on_screen_outlasts_a_restart(new_page, crops, tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    with serving(logs, crops, "--model", "shipped") as server:
        tab = Labeller(new_page(server.address))
        expect(tab.page.locator("#name")).to_have_text("a.png")
        tab.open(crops).press("Enter")
        tab.type("azimuth", 123)
        server.process.kill()
    tab.press("Enter")
    assert "The server does not answer" in tab.text("label-notice")
    assert tab.place == "b.png: photo 2 of 3, object 1 of 1: changed, not saved yet"
    with serving(logs, "--model", "shipped", "--port", urlsplit(server.address).port):
        tab.press("Enter")
        assert rows_in(crops, "image", "azimuth", "confirmed")[1:] == [("b.png", "123", "yes")]
        tab.press("z", "z")
        assert rows_in(crops) == []


def test_of_two_rows_on_one_box_the_one_on_screen_is_corrected(tab, crops):
    (crops / "labels.csv").write_text(HEADER + "a.png,0,0,150,80,10,2,\n" * 2)
    tab.open(crops).press("n", "f", "Enter")
    assert rows_in(crops, "azimuth", "confirmed") == [("10", ""), ("190", "yes")]


def test_bad_rows_are_shown_as_they_are_and_blanks_stay_blank(tab, crops):
    rows = ["a.png,0,0,150,80,16 deg,2,", "a.png,0,0,,80,20,2,", "a.png,150,0,0,80,30,2,", "a.png,0,0,150,80,40,,"]
    (file := crops / "labels.csv").write_text(text := HEADER + "\n".join([*rows, "gone.png,,,,,5,,", ""]))
    (crops / "b.png").write_text("junk")
    tab.open(crops)
    assert (tab.value("azimuth"), tab.page.get_attribute("#azimuth", "placeholder")) == ("", "16 deg")
    for cause in ("line 2: azimuth '16 deg' is not a number", "line 3: the box has no x2", "is empty"):
        assert (tab.text("state"), cause in tab.text("hint")) == ("this row needs mending", True)
        tab.press("Enter")
        assert cause in tab.text("label-notice")
        tab.press("n")
    assert file.read_text() == text
    assert (tab.text("state"), tab.value("elevation")) == ("from the file", "")
    tab.press("ArrowRight", "Enter")
    assert tab.text("name") == "c.png"
    assert "line 6: gone.png: there is no such photo" in tab.text("problems")
    assert "b.png: not a picture" in tab.text("problems")

    tab.press("p", "p", "p")
    tab.type("x2", 99)
    tab.press("Enter")
    assert file.read_text() == text.replace(",,80,20,2,", ",99,80,20,2,yes").replace(",40,,", ",41,,yes")
    assert "line 3" not in tab.text("problems")


def test_a_photo_of_nothing_is_passed_without_a_row(tab, tmp_path):
    for name in ("sea.png", "sky.png"):
        Image.new("RGB", (300, 200), "teal").save(tmp_path / name)
    assert tab.open(tmp_path, detect=True).place == "sea.png: photo 1 of 2: no vehicle found"
    tab.press("n", "Enter")
    expect(tab.page.locator("#end")).to_be_visible()
    assert not (tmp_path / "labels.csv").exists()
    tab.press("p", "w")
    assert rows_in(tmp_path, "image", "x2", "y2", "confirmed") == [("sky.png", "300", "200", "no")]


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    """Saves the sheet with some options of its CSV filter: the separator, the quote, the encoding and so on."""
    if not (program := shutil.which("soffice")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("libreoffice")
    (folder / "labels.csv").write_text(SHEET, "utf-8")

    def save(target, options):
        command = [program, f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--infilter=CSV:44,34,76"]
        command += ["--convert-to", f"csv:Text - txt - csv (StarCalc):{options}", "--outdir", target]
        subprocess.run([*command, folder / "labels.csv"], check=True, capture_output=True)
        return (target / "labels.csv").read_bytes()

    return save


@pytest.mark.parametrize(
    ("options", "separator", "encoding"),
    [("44,34,76,1,,0,false", ",", "utf-8"), ("59,34,76,1,,0,true", ";", "utf-8"), ("9,34,65535", "\t", "utf-16-le")],
)
def test_only_the_edited_cells_of_libreoffices_files_change(tab, crops, libreoffice, options, separator, encoding):
    before = libreoffice(crops, options)
    old, new = (separator.join(cells).encode(encoding) for cells in (["141", "", "", ""], ["141.5", "", "yes", ""]))
    assert before.count(old) == 1
    tab.open(crops).press("n")
    tab.type("azimuth", 141.5)
    tab.press("Enter", "n")
    assert (crops / "labels.csv").read_bytes() == before.replace(old, new)
    tab.press("z", "x", "z")
    assert (crops / "labels.csv").read_bytes() == before


def test_an_excel_file_keeps_its_mark_and_its_line_endings(tab, crops):
    text = "Image;Azimuth;Confirmed;Notes\r\na.png;12,5;;près\r\nb.png;7;;très près\r\n"
    (file := crops / "labels.csv").write_bytes(text.encode("utf-8-sig"))
    tab.open(crops).press("ArrowRight", "Enter")
    assert file.read_bytes() == text.replace("12,5;", "13,5;yes").encode("utf-8-sig")


def test_a_file_in_windows_1252_is_refused_whole(tab, crops, libreoffice):
    before = libreoffice(crops, "59,34,1")
    tab.open(crops).press("Enter")
    assert "labels.csv, line 2: not UTF-8 text; save it as UTF-8" in tab.text("label-notice")
    assert (crops / "labels.csv").read_bytes() == before
