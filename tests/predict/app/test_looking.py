"""The first tab and the OpenAPI page, in headless Chromium."""

import csv
import json
from urllib.parse import quote_plus

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from predict import Box
from predict.draw.marks import AMBER, ARROW, AXIS_COLOURS, arrow_of
from predict.draw.posed_mesh import PosedMesh
from predict.model import SHIPPED_MODEL
from tests.predict.app.driving import serving
from tests.traffic import as_exact

SEND = """([kind, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(bytes)], name));
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    const event = new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options);
    return document.querySelector("h1").dispatchEvent(event);
}"""
DRAW = """async ([cad, angles, box, share, shares, tip]) => {
    const mesh = await (await import("./scripts/draw/mesh.js")).loadMesh(cad);
    const { place } = (await import("./scripts/draw/projection.js")).project(mesh, angles, box, share);
    const context = new OffscreenCanvas(600, 400).getContext("2d");
    (await import("./scripts/draw/model.js")).drawModel(context, mesh, angles, box, share);
    const pixels = context.getImageData(0, 0, 600, 400).data;
    const green = [];
    for (let at = 0; at < 600 * 400; at++) {
        if (pixels[4 * at] < 99 && pixels[4 * at + 3] > 99) green.push([at % 600, Math.floor(at / 600)]);
    }
    return JSON.stringify([shares.map(place), green, [...context.getImageData(...tip, 1, 1).data]]);
}"""


def test_a_photo_shows_its_vehicles_and_their_numbers_can_be_taken(page, street, tmp_path):
    expect(page).to_have_title("SVP: viewpoints from photos")
    expect(page.locator("#model")).to_have_text("Model: the shipped vehicle model")
    street[0].save(path := tmp_path / "=<b>street.jpg")
    page.set_input_files("#photo", path)
    lines = page.locator("#vehicles tbody tr")
    expect(lines).to_have_count(2)
    expect(lines.last).to_contain_text("front-left")
    page.wait_for_function(
        "() => [...document.querySelectorAll('#renders img')].filter(i => i.naturalWidth).length == 3"
    )
    assert page.locator("b").count() == 0

    # With the server out of reach, each pick is still whole, and the numbers can still be taken.
    page.route("**/v1/**", lambda route: route.abort())
    with page.expect_download() as download:
        page.click("#save-json")
    rows = json.loads(download.value.path().read_text())
    for number in (0, 1, 0):
        lines.nth(number).click()
        expect(page.locator("#picked-note")).to_contain_text(f"Azimuth {rows[number]['azimuth']:.1f}°"[:10])
        assert f"cad={quote_plus(rows[number]['cad'])}&" in page.locator("#renders img").first.get_attribute("src")
        expect(page.locator("#drawing .picked")).to_contain_text(f"{number + 1} · ")
    assert page.locator("#drawing .picked .tag").bounding_box()["height"] >= 16
    with page.expect_download() as download:
        page.click("#save-csv")
    saved = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [(row["image"], float(row["azimuth"])) for row in saved] == [(f"./{path.name}", r["azimuth"]) for r in rows]
    page.click("#copy")
    assert f"\t{rows[0]['similarity']}\t" in page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as download:
        page.click("#save-drawing")
    red, green, *_ = np.asarray(Image.open(download.value.path()), int).T
    assert np.count_nonzero(green > red + 100) > 500  # the street itself has no green


def test_a_drop_or_a_paste_replaces_the_photo_and_an_error_clears_it(page, crops):
    page.uncheck("#look-detect")
    assert page.evaluate(SEND, ["drop", "a.png", list((crops / "a.png").read_bytes())]) is False  # not the browser's
    expect(page.locator("#picked")).to_have_text("whole photo, from the front-left")
    page.evaluate(SEND, ["paste", "b.png", list((crops / "b.png").read_bytes())])
    expect(page.locator("#picked")).to_have_text("whole photo, from the rear-left")
    page.evaluate(SEND, ["drop", "bad.jpg", list(b"junk")])
    expect(page.get_by_text("bad.jpg: not a picture")).to_be_visible()
    expect(page.locator("#result")).to_be_hidden()


def test_it_says_when_nothing_is_found_and_draws_nothing(page, tmp_path):
    Image.new("RGB", (300, 200), "teal").save(tmp_path / "sea.png")
    page.set_input_files("#photo", tmp_path / "sea.png")
    expect(page.locator("#look-notice")).to_contain_text("No vehicle was found")
    expect(page.locator("#vehicles tbody tr")).to_contain_text("whole photo")
    expect(page.locator("#detail")).to_be_hidden()
    assert page.locator("#drawing .box").count() == 0


def test_the_browser_draws_as_python_does(page, finder):
    model, box = finder.predictor.model, Box(130, 90, 470, 290)
    cad = next(cad.name for cad in model.description.cads if "saloon" in cad.name)
    shares = np.r_[ARROW, np.eye(3), [(0, 0, 0), (1, 1, 1)]]
    gaps = []
    for azimuth, elevation, tilt, share in [(40, 25, 0, 1), (200, 30, 15, 0.2), (300, 50, -25, 0.02), (100, -10, 5, 1)]:
        angles = {"azimuth": azimuth, "elevation": elevation, "tilt": tilt}
        mesh = PosedMesh.of(model, cad, azimuth, elevation, tilt, share)
        head = arrow_of(mesh, box)[2:5].mean(axis=0).astype(int).tolist()
        points, green, tip = json.loads(page.evaluate(DRAW, [cad, angles, box._asdict(), share, shares.tolist(), head]))
        assert np.array(points) == pytest.approx(mesh.place(shares, box), abs=0.1)
        assert (tip == [255, 190, 30, 255]) == mesh.cuboid(box)[0][1]  # the arrow is filled if the front faces us
        lines = sorted(mesh.edges(box), key=lambda line: np.ptp(line, axis=0).prod())
        gaps += [np.linalg.norm(line[::10, None] - green, axis=2).min(axis=1) for line in lines]
        assert gaps[-1].max() < 3  # the outline
    assert np.mean(np.concatenate(gaps) < 3) > 0.9  # Python also finds edges in the shading of round corners


def test_a_camera_adds_metres_and_the_view_from_above(page, street, tmp_path):
    street[0].save(tmp_path / "street.jpg")
    page.set_input_files("#photo", tmp_path / "street.jpg")
    expect(page.locator("#vehicles tbody tr")).to_have_count(2)
    expect(page.locator("#above")).to_be_hidden()
    page.evaluate(SEND, ["drop", "camera.json", list(b'{"fx": 4}')])
    expect(page.locator("#look-notice")).to_contain_text("camera: it has no fy, cx, cy")
    page.evaluate(SEND, ["drop", "camera.json", list(b'{"fx": 800, "fy": 800, "cx": 500, "cy": 180}')])
    expect(marks := page.locator("#above g polygon")).to_have_count(2)
    with page.expect_download() as download:
        page.click("#save-csv")
    far, near = csv.DictReader(download.value.path().read_text().splitlines())
    assert float(far["tx"]) < 0 < float(near["tz"]) < float(far["tz"]) and 3 < float(near["length"]) < 6
    assert "drawing" not in near
    (x, y), (near_x, near_y) = ((one.bounding_box()["x"], one.bounding_box()["y"]) for one in marks.all())
    assert x < near_x and y < near_y
    marks.first.click()
    expect(page.locator("#vehicles [aria-current=true]")).to_contain_text(f"{float(far['distance']):.1f} m")
    expect(page.locator("#drawing .picked")).to_contain_text("1 · ")
    expect(page.locator("#picked-note")).to_contain_text(" m away")
    page.click("#remove-camera")
    expect(page.locator("#vehicles tbody tr")).to_have_count(2)
    expect(page.locator("#vehicles")).not_to_contain_text("Distance")


def test_an_exact_object_shows_its_axes(new_page, crops):
    with serving(crops, "--model", as_exact(SHIPPED_MODEL, crops)) as server:
        page = new_page(server.address)
        page.uncheck("#look-detect")
        page.set_input_files("#photo", crops / "a.png")
        expect(page.locator("#drawing .picked")).to_be_visible()
        expect(page.locator("#vehicles")).not_to_contain_text("Seen from")
        expect(page.locator("#picked-note")).to_contain_text("with its rotation within 15°")
        with page.expect_download() as download:
            page.click("#save-drawing")
    colours = {colour: count for count, colour in Image.open(download.value.path()).convert("RGB").getcolors(2**24)}
    assert all(colours.get(ImageColor.getrgb(colour), 0) > 100 for colour in AXIS_COLOURS.values())
    assert AMBER not in colours


def test_the_openapi_page_needs_no_network(page, server):
    page.goto(server.address + "docs")
    page.get_by_text("/v1/predict").click()
    expect(page.get_by_text("Find every vehicle in it.")).to_be_visible()
