import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from render.contact_sheet import write_contact_sheet
from render.integrity import find_damaged, record_intact
from render.job import render_folder
from render.plan import plan_model
from render.settings import RenderSettings
from render.shard import Shard, read_shards
from render.sources import CadFile
from render.worker import blender_python
from viewpoint.errors import SvpError

TINY = RenderSettings(180, (10.0,), (48, 48), colour=True, orient_with="none")
TINY_OPTIONS = ("--orient-with", "none", "--azimuth-step", 180, "--elevations", 10, "--size", 48)


def test_grey_is_the_default_and_there_is_a_contact_sheet(shards, renders):
    with h5py.File(shards[0].path) as file:
        assert file["images"].shape == file["masks"].shape == (36, 176, 256)
        assert len(file["mesh/faces"]) <= 10_000
    assert np.asarray(Image.open(renders / "contact-sheet.jpg")).std() > 30


def test_a_rerun_does_only_what_is_missing_or_stale(scenes, tmp_path):
    (cad := tmp_path / "cad").mkdir()
    out = tmp_path / "renders"
    shutil.copy(scenes / "markers.blend", cad / "a.BLEND")
    [first] = render_folder(cad, out, TINY).shards
    assert render_folder(cad, out, TINY).views_rendered == 0

    assert render_folder(cad, out, replace(TINY, azimuth_step=120)).views_rendered == 3
    assert [shard.header.view_count for shard in read_shards(out)] == [3]
    assert (out / "stale" / first.path.name).exists()
    assert render_folder(cad, out, TINY).views_rendered == 0, "the first renders come back"

    first.path.write_bytes(first.path.read_bytes()[:2000])
    (cad / "more").mkdir()
    shutil.copy(scenes / "hidden_parts.blend", cad / "more/a.blend")
    assert render_folder(cad, out, TINY).views_rendered == 4
    assert [shard.header.cad for shard in read_shards(out)] == ["a", "more/a"]

    (cad / "more/a.blend").replace(cad / "a.BLEND")
    assert render_folder(cad, out, TINY).views_rendered == 2
    assert [shard.header.cad for shard in read_shards(out)] == ["a"]


@pytest.mark.parametrize("name", ["images", "boxes"])
def test_a_rerun_finds_damage_inside_a_shard(cars, renders, tmp_path, name):
    shutil.copytree(renders, tmp_path, dirs_exist_ok=True)
    grid, shard = RenderSettings(20, (4, 20)), read_shards(tmp_path)[0]
    assert render_folder(cars[0].parent, tmp_path, grid).sheets == [tmp_path / "contact-sheet.jpg"]
    with h5py.File(shard.path) as file:
        offset, before = file[name].id.get_chunk_info(0).byte_offset, shard.path.stat()
    with shard.path.open("r+b") as file:
        file.seek(offset + 40)
        file.write(b"damaged")
    os.utime(shard.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert render_folder(cars[0].parent, tmp_path, grid).views_rendered == 36
    assert len(list(Shard.open(shard.path).pictures(range(36)))) == 36


def test_a_rerun_rereads_only_shards_that_have_changed_or_failed_a_reader(shards, tmp_path):
    path = Path(shutil.copy(shards[0].path, tmp_path))
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 3)
        file.write(bytes(5000))
    record_intact(tmp_path, [path])  # as if the disk had failed since
    assert not find_damaged(tmp_path, [path])
    time.sleep(0.02)  # for the file system's clock
    with pytest.raises(SvpError, match=r"damaged.*run `make renders` again"):
        list(Shard.open(path).layers(range(36)))
    assert find_damaged(tmp_path, [path]) == {path}


def test_no_file_of_the_user_s_is_replaced_or_deleted(scenes, tmp_path):
    source, settings = scenes / "markers.blend", RenderSettings.random(2, size=(48, 48), orient_with="none")
    [task] = plan_model(CadFile("markers", source, source), tmp_path, settings)
    names = ["contact-sheet.jpg", "contact-sheet-2027.jpg", ".work/notes", "panoramas/city.jpg", "data.h5"]
    for name in (*names, task.target.name, f"stale/{task.target.name}"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    for _ in range(2):
        assert render_folder(source, tmp_path, settings).sheets == [tmp_path / "contact-sheet-2.jpg"]
    assert [(tmp_path / name).read_text() for name in names] == names
    assert {path.read_text() for path in tmp_path.glob("stale/*")} == {task.target.name, f"stale/{task.target.name}"}
    assert len(list(tmp_path.glob("panoramas/*"))) == 8


def test_pages_that_are_no_longer_needed_go_unless_they_were_edited(shards, tmp_path, monkeypatch):
    monkeypatch.setattr("render.contact_sheet.MODELS_A_PAGE", 1)
    first, edited, _ = write_contact_sheet([*shards, shards[0]], tmp_path)
    edited.write_text("with my notes")
    write_contact_sheet(shards[:1], tmp_path)
    assert set(tmp_path.glob("*.jpg")) == {first, edited}


def test_a_script_that_has_imported_blender_can_render(scenes, tmp_path):
    script = f"""
import bpy
from render.contact_sheet import write_contact_sheet
from render.integrity import find_damaged, record_intact
from render.job import render_folder
from render.settings import RenderSettings
render_folder({str(scenes / "markers.blend")!r}, {str(tmp_path)!r}, RenderSettings(360, (10,), orient_with="none"))
"""
    subprocess.run([blender_python(), "-c", script], check=True)
    assert len(read_shards(tmp_path)) == 1


def test_relative_paths_work_as_make_gives_them(scenes, tmp_path, command):
    for _ in range(2):
        result = command("render", scenes / "markers.blend", "data/renders", "--size", 48, "--random", 2, cwd=tmp_path)
    assert "2 views of 1 CAD models, 0 new" in result.stderr
    assert "not recognised as vehicles" in result.stderr


def test_a_missing_texture_is_grey_until_it_turns_up(scenes, tmp_path, caplog):
    def centre():
        [shard] = render_folder(tmp_path / "cube.blend", tmp_path / "renders", TINY).shards
        return next(shard.pictures([0]))[0].getpixel((24, 28))

    shutil.copy(scenes / "linked_texture.blend", tmp_path / "cube.blend")
    assert np.ptp(centre()) <= 1
    assert "paint.png" in caplog.text
    Image.new("RGB", (4, 4), "green").save(tmp_path / "paint.png")
    assert np.argmax(centre()) == 1


def test_bad_files_are_named_and_the_rest_are_rendered(scenes, tmp_path, command):
    for name in ("markers", "empty"):
        shutil.copy(scenes / f"{name}.blend", tmp_path)
    (tmp_path / "junk.blend").write_text("not Blender's")
    result = command("render", tmp_path, tmp_path / "out", *TINY_OPTIONS)
    assert result.returncode == 1
    assert "Engine: " in result.stderr
    assert "junk.blend: Blender cannot read it" in result.stderr
    assert "empty.blend: it has no visible surface" in result.stderr
    assert [shard.header.cad for shard in read_shards(tmp_path / "out")] == ["markers"]


@pytest.mark.skipif(sys.platform != "linux", reason="hides the EGL drivers")
def test_cycles_stands_in_when_there_is_no_gl(scenes, tmp_path, command):
    no_drivers = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    result = command("render", scenes / "markers.blend", tmp_path, *TINY_OPTIONS, env=no_drivers)
    assert result.returncode == 0
    assert "no GL context" in result.stderr
    assert read_shards(tmp_path)[0].header.settings["engine"] == "cycles"


def test_a_large_grid_is_split_into_shards_that_cover_it(cars, tmp_path):
    headers = [task.header for task in plan_model(CadFile("car", cars[0], cars[0]), tmp_path, RenderSettings())]
    assert len(headers) > 1
    assert [view for h in headers for view in range(h.first_view, h.first_view + h.view_count)] == list(range(7560))


def test_the_reader_refuses_what_is_not_one_whole_rendering(shards, tmp_path):
    with pytest.raises(SvpError, match="no renders"):
        read_shards(tmp_path)
    for name in ("a.h5", "b.h5"):
        shutil.copy(shards[0].path, tmp_path / name)
    with pytest.raises(SvpError, match=r"holds 72 of .* 36 views"):
        read_shards(tmp_path)
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(SvpError, match=r"a\.h5: format version 99 is newer"):
        Shard.open(tmp_path / "a.h5")
