"""Both engines, on the scenes of tests/scenes.py, read back with h5py alone."""

import os
import shutil
from dataclasses import replace

import cv2
import h5py
import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from render.job import render_folder
from render.settings import Engine, RenderSettings
from viewpoint.geometry.angles import viewpoint_to_rotation
from viewpoint.geometry.framing import project

MARKERS = np.array([(0.2, -1.0, -2.0), (1.2, 0.6, 0.2), (-0.4, 1.0, 2.6)])  # red, green, blue


@pytest.fixture(scope="module")
def rendered(scenes, cars, tmp_path_factory):
    cad = tmp_path_factory.mktemp("cad")
    for name in ("markers", "node_graphs", "hidden_parts", "scripted"):
        shutil.copy(scenes / f"{name}.blend", cad)
    shutil.copy(cars[0], cad / "car.blend")
    files = {}
    for engine in Engine:
        settings = RenderSettings(130, (-15.0, 25.0), (160, 120), distance=1.1, colour=True, engine=engine, samples=4)
        report = render_folder(cad, tmp_path_factory.mktemp(engine), replace(settings, orient_with="none"))
        report.raise_failures()
        if {shard.header.findings["engine"] for shard in report.shards} != {engine}:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "no GL context can be had here, or raster fails its check"
            )
        files[engine] = {shard.header.cad: h5py.File(shard.path) for shard in report.shards}
    return files


@pytest.mark.parametrize("engine", Engine)
def test_the_camera_maths_agrees_with_the_pixels(rendered, engine):
    file = rendered[engine]["markers"]
    for image, mask, projection, viewpoint in zip(
        *(file[n] for n in ("images", "masks", "projections", "viewpoints")), strict=True
    ):
        np.testing.assert_allclose(-projection[2, :3], viewpoint_to_rotation(*viewpoint)[2], atol=1e-6)
        assert cv2.connectedComponents(mask)[0] == 4, "no marker hides another"
        for channel, expected in enumerate(project(projection, MARKERS)[0]):
            rows, columns = np.nonzero((mask > 127) & (image.argmax(axis=2) == channel))
            assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(tuple(expected), abs=0.4)


@pytest.mark.parametrize("name", ["car", "node_graphs"])
def test_the_engines_draw_the_same_picture(rendered, name):
    raster, cycles = (rendered[engine][name] for engine in Engine)
    np.testing.assert_array_equal(raster["projections"], cycles["projections"])
    np.testing.assert_allclose(raster["boxes"], cycles["boxes"], atol=2)
    first, second = raster["masks"][()] > 127, cycles["masks"][()] > 127
    assert (first & second).sum() / (first | second).sum() > 0.98
    pixels = [file["images"][()][first & second].ravel() for file in (raster, cycles)]
    assert np.corrcoef(pixels)[0, 1] > 0.85


@pytest.mark.parametrize("engine", Engine)
def test_views_are_anti_aliased_with_no_background(rendered, engine):
    images, masks = (rendered[engine]["car"][name][()] for name in ("images", "masks"))
    assert not images[masks == 0].any()
    assert 0.005 < ((masks > 0) & (masks < 255)).mean() < 0.1


def test_a_dense_grid_leaves_out_only_what_cannot_be_seen(cars, shards, tmp_path, monkeypatch):
    monkeypatch.setattr("render.plan.MOST_VIEWS_A_SHARD", {Engine.RASTER: 360})  # the second takes the first's bake
    settings = RenderSettings(1, (4.0, 20.0))
    dense = render_folder(cars[1], tmp_path, settings, workers=1).shards
    assert settings.dense
    culled = np.array([layers for shard in dense for layers in shard.layers(range(0, 360, 20))], int)
    whole = np.array(list(shards[0].layers(range(36))), int)
    # Fewer samples move an edge by under a pixel. A missing face leaves a patch.
    assert not binary_erosion(np.abs(culled - whole) > 15, np.ones((1, 1, 5, 5))).any()


def test_what_is_rendered_follows_render_visibility(rendered):
    vertices = rendered[Engine.RASTER]["hidden_parts"]["mesh/vertices"][()]
    assert np.ptp(vertices, axis=0) == pytest.approx((3, 1, 1))


def test_a_file_s_code_never_runs(rendered, scenes):
    assert all(files["scripted"]["masks"][0].any() for files in rendered.values())
    assert not (scenes / "ran").exists()
