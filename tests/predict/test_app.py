"""The page, in headless Chromium."""

import subprocess
import sys
import urllib.error
import urllib.request
from dataclasses import replace

import psutil
import pytest
from playwright.sync_api import expect

from evaluation.readers import read_dataset
from predict import Box
from predict.app.label_file import LabelFile
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(finder, tmp_path_factory):
    command = [sys.executable, "-m", "predict.app"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path_factory.mktemp("app")) as process:
        yield process, next(line.split()[1] for line in process.stderr if line.startswith("Open"))
        process.terminate()


@pytest.fixture
def page(browser, server):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server[1])
    yield page
    page.close()
    assert all(url.startswith((server[1], "data:", "blob:")) for url in asked)


def test_it_serves_this_computer_alone(server):
    process, address = server
    assert {socket.laddr.ip for socket in process.net_connections()} == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(urllib.request.Request(address, headers={"Host": "elsewhere.example"}))


def test_a_photo_shows_its_vehicles_and_a_bad_file_its_cause(page, street, tmp_path):
    street[0].save(tmp_path / "street.jpg")
    page.locator("#photo input[type=file]").set_input_files(tmp_path / "street.jpg")
    expect(page.locator("#vehicles label")).to_have_count(2)
    expect(page.locator("#vehicles label").first).to_contain_text("front-left")
    expect(page.locator("#drawing img, #dial img, #renders img")).to_have_count(5)
    page.reload()
    (tmp_path / "bad.jpg").write_text("junk")
    page.locator("#photo input[type=file]").set_input_files(tmp_path / "bad.jpg")
    expect(page.get_by_text("bad.jpg: not a picture")).to_be_visible()


def test_labelling_saves_each_step_and_resumes(page, street, tmp_path):
    for name in ("<b>a.png", "b.png"):
        street[0].save(tmp_path / name)
    place, azimuth = page.locator("#place textarea"), page.locator("#azimuth input[type=number]")

    def reopen(at):
        page.reload()
        page.get_by_role("tab", name="Label").click()
        page.locator("#folder input").fill(str(tmp_path))
        page.get_by_role("button", name="Open").click()
        expect(place).to_have_value(f"{at}\nthe model's guess")
        page.locator("#stage img").click()

    reopen("<b>a.png: photo 1 of 2, object 1 of 2")
    guess, picture = float(azimuth.input_value()), page.locator("#stage img").get_attribute("src")
    for key in ("Shift+ArrowRight", "ArrowLeft", "o"):
        page.keyboard.press(key)
    expect(page.locator("#stage img")).not_to_have_attribute("src", picture)
    page.keyboard.press("Enter")
    expect(place).to_have_value("<b>a.png: photo 1 of 2, object 2 of 2\nthe model's guess")
    reopen("<b>a.png: photo 1 of 2, object 2 of 2")
    page.keyboard.press("n")
    expect(place).to_have_value("b.png: photo 2 of 2, object 1 of 2\nthe model's guess")
    reopen("b.png: photo 2 of 2, object 1 of 2")
    assert [label.confirmed for label in LabelFile(tmp_path).labels()] == [True, False]
    assert [(row.source.name, row.viewpoint.azimuth, row.occluded) for row in read_dataset(tmp_path).labels] == [
        ("<b>a.png", guess + 9, "1")
    ]


def test_a_save_keeps_what_a_spreadsheet_wrote(tmp_path):
    lines = ["Survey", "", "Image;Azimuth;Notes", "old.jpg;12,5;dented;spare", "broken.jpg;north", "=new.jpg;7;keep me"]
    (tmp_path / "labels.csv").write_text("\r\n".join(lines))
    file = LabelFile(tmp_path)
    source = Source("=new.jpg", tmp_path / "=new.jpg")
    label = Annotation(source, Detection(Box(1.5, 2, 30, 40)), Viewpoint(90.25, 5), confirmed=True)
    file.save(label, file.labels()[2])
    file.save(replace(label, detection=Detection(Box(50, 2, 90, 40))), None)
    saved = (tmp_path / "labels.csv").read_text().splitlines()
    assert [saved[at] for at in (0, 1, 3, 4)] == [lines[at] for at in (0, 1, 3, 4)]
    assert saved[5].startswith("./=new.jpg;90,25;keep me;;1,5;")
    assert [(row.source.path, row.detection.box.x1) for row in file.labels()[2:]] == [
        (source.path, 1.5),
        (source.path, 50),
    ]
