"""Files as they are downloaded: every format, turned any way, with studios and missing textures."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from render.cars.vehicle import Vehicle
from render.check import check_folder
from render.import_report import ImportReport
from render.job import render_folder
from render.recognition import Basis
from render.settings import RenderSettings
from render.sources import find_cad_files, find_textures
from render.worker import blender_python

TINY = RenderSettings(180, (10.0,), (48, 48), colour=True, orient_with="none")


@pytest.fixture(scope="module")
def checked(cars, tmp_path_factory):
    cad, folder = tmp_path_factory.mktemp("published"), tmp_path_factory.mktemp("check")
    script = Path(__file__).parents[1] / "published.py"
    subprocess.run([blender_python(), script, cars[0], cad], check=True, capture_output=True)
    report = check_folder(cad, folder)
    assert not report.failures
    assert (folder / "orientations.jpg").is_file()
    return {shard.header.cad.lower(): shard for shard in report.shards}


@pytest.mark.parametrize("suffix", ["glb", "obj", "fbx", "dae", "stl", "ply", "usdc", "blend"])
def test_every_format_ends_up_standing_as_the_original(checked, suffix):
    def normalised(points):
        low, high = points.min(axis=0), points.max(axis=0)
        return np.quantile((points - (low + high) / 2) / np.linalg.norm(high - low), [0, 1], axis=0), points[
            points[:, 2].argmax(), 1
        ] > (low[1] + high[1]) / 2

    original = np.concatenate([panel.points.reshape(-1, 3) for panel in Vehicle.generate("saloon", (0, 0)).panels])
    shard = checked[f"car.{suffix}"]
    (bounds, roof_is_aft), expected = normalised(shard.mesh().vertices), normalised(original)
    np.testing.assert_allclose(bounds, expected[0], atol=0.01)
    assert roof_is_aft == expected[1]
    assert shard.header.findings["engine"] == "raster"
    assert bool(shard.header.findings["removed"]) == (suffix in {"stl", "blend"})


@pytest.mark.parametrize("suffix", ["obj", "fbx", "dae", "usdc", "blend"])
def test_materials_survive(checked, suffix):
    ours, theirs = (
        np.array([image for image, _ in checked[f"car.{name}"].layers(range(4))]) for name in (suffix, "glb")
    )
    assert np.abs(ours.astype(int) - theirs).mean() < 12


def test_a_check_warns_once_of_what_it_cannot_read(scenes, tmp_path, command):
    shutil.copy(scenes / "empty.blend", tmp_path)
    (tmp_path / "van.max").touch()
    assert command("render.check", tmp_path, tmp_path / "check", "--workers", 1).stderr.count("van.max") == 1


def test_keypoints_turn_with_the_model(checked):
    keypoints = checked["car.glb"].keypoints()
    assert keypoints.visible[:, keypoints.names.index("left_back_wheel")].tolist()[1::2] == [True, False]


def test_flaws_of_published_files_are_put_right(assets, tmp_path):
    expected = {"gazebo_hatchback": ("-Y", "-Z"), "gazebo_pickup": ("Z", "Y"), "subaru_wrx": ("-Z", "-X")}
    for name in (*expected, "chair_tubular"):
        shutil.copytree(assets / "cad/as-published" / name, tmp_path / "cad" / name)
    report = check_folder(tmp_path / "cad", tmp_path / "check")
    chair, *vehicles = report.shards
    assert not report.failures
    assert (ImportReport(**chair.header.findings).basis, chair.header.linked_sha256["cuir.jpg"]) == (
        Basis.UNRECOGNISED,
        None,
    )
    for shard, axes in zip(vehicles, expected.values(), strict=True):
        findings = ImportReport(**shard.header.findings)
        assert (findings.up, findings.front, findings.engine) == (*axes, "raster")
        assert all(shard.header.linked_sha256.values())
    assert "../materials/textures/pickup_diffuse.jpg" in vehicles[1].header.linked_sha256


def test_what_raster_would_draw_wrongly_goes_to_cycles(scenes, tmp_path, caplog):
    [shard] = render_folder(scenes / "lit_by_the_view.blend", tmp_path, TINY).shards
    assert shard.header.findings["engine"] == "cycles"
    assert "raster would draw it wrongly" in caplog.text


def test_a_blend_file_keeps_tinted_windows_but_not_a_texture_that_is_faint_all_over(scenes, tmp_path):
    for name, opaque_columns in {"faint": 0, "tinted": 2}.items():
        (tmp_path / name).mkdir()
        shutil.copy(scenes / "linked_texture.blend", tmp_path / name)
        texture = Image.new("RGBA", (16, 16), (0, 250, 0, 10))
        texture.paste((0, 250, 0, 255), (0, 0, opaque_columns, 16))
        texture.save(tmp_path / name / "paint.png")
    shards = render_folder(tmp_path, tmp_path / "renders", TINY).shards
    faint, tinted = (next(shard.layers([0]))[0][28, 24, 1] for shard in shards)
    assert faint > 150 > 80 > tinted


def test_editing_an_mtl_file_makes_renders_stale(tmp_path):
    (tmp_path / "wedge.obj").write_text(
        "mtllib wedge.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 2 3 4\n"
    )
    for channel, colour in enumerate(("1 0 0", "0 1 0")):
        (tmp_path / "wedge.mtl").write_text(f"newmtl a\nKd {colour}\nTf 1 1 1\nillum 4\nKe 1 1 1\n")
        [shard] = render_folder(tmp_path, tmp_path / "renders", TINY).shards
        assert next(shard.layers([0]))[0].sum(axis=(0, 1)).argmax() == channel


def test_damaged_files_of_every_kind_are_named(tmp_path):
    for suffix in ("glb", "gltf", "obj", "fbx", "dae", "stl", "ply", "off", "usd", "usda"):
        (tmp_path / f"junk.{suffix}").write_text("not a model")
    failures = render_folder(tmp_path, tmp_path / "renders", TINY).failures
    assert len(failures) == 10
    assert all("cannot read it" in cause or "no visible surface" in cause for cause in failures.values()), failures


def test_models_are_named_by_path_and_keep_a_suffix_only_to_stay_apart(tmp_path):
    for name in ("a/car.obj", "b/car.obj", "b/car.FBX", "b/._car.obj", ".git/car.obj", "van.v2.glb", "car.mtl"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_cad_files(tmp_path)) == ["a/car", "b/car.FBX", "b/car.obj", "van.v2"]


def test_linked_folders_are_searched_once(tmp_path):
    for name in ("cad", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "car.obj").touch()
    (tmp_path / "cad/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "cad")
    assert list(find_cad_files(tmp_path / "cad")) == ["car", "more/car"]


def test_textures_are_found_nearby_but_never_among_another_model_s(tmp_path):
    for name in (
        "car/source/car.obj",
        "car/Textures/Paint.PNG",
        "car/Textures/rim.tga.png",
        "matra/van.obj",
        "matra/glass.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (1, 1)).save(tmp_path / name, "PNG")
    found = find_textures(tmp_path / "car/source/car.obj", ["D:\\work\\paint.png", "model://x/rim.tga", "glass.png"])
    assert [path.name for path in found.values()] == ["Paint.PNG", "rim.tga.png"]
