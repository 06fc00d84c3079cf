"""Kills, crashes, hangs, full disks and Dask, on real processes."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from features.build import build_model
from features.recipe import Recipe
from predict.model import Model
from render.job import render_folder
from render.plan import WORK_FOLDER
from render.settings import RenderSettings
from render.shard import read_shards
from viewpoint.errors import SvpError
from viewpoint.running.atomic import sole_writer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's signals and limits")
SMALL = RenderSettings(2, (10.0,), (64, 48), orient_with="none")
OPTIONS = ("--azimuth-step", 2, "--elevations", 10, "--size", "64x48", "--orient-with", "none")


def start(*arguments, **options):
    """With Ctrl-C working, which a shell turns off for what it runs in the background."""
    command, heed = [sys.executable, "-m", *map(str, arguments)], lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed, **options)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def writer_of(folder):
    """Waits until a shard is being written."""
    return psutil.Process(int(wait_for(lambda: list(folder.glob(".*.h5.*.partial")))[0].name.split(".")[-2]))


def contents(folder):
    return [[image for image, _ in shard.layers(range(shard.header.view_count))] for shard in read_shards(folder)]


@pytest.fixture(scope="module")
def cad(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cad")
    for name in ("markers", "hidden_parts"):
        shutil.copy(scenes / f"{name}.blend", folder)
    return folder


@pytest.fixture(scope="module")
def clean(cad, tmp_path_factory):
    render_folder(cad, folder := tmp_path_factory.mktemp("clean"), SMALL)
    return contents(folder)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_worker_and_the_next_finishes_it(cad, clean, tmp_path, stop):
    job = start("render", cad, tmp_path, *OPTIONS)
    writer_of(tmp_path).suspend() if stop == signal.SIGKILL else writer_of(tmp_path)
    workers = job.children()
    job.send_signal(stop)
    assert "Traceback" not in job.communicate()[1]
    wait_for(lambda: all(map(is_gone, workers)))
    with pytest.raises(SvpError, match="let `make renders` finish it"):
        read_shards(tmp_path)
    render_folder(cad, tmp_path, SMALL)
    np.testing.assert_array_equal(contents(tmp_path), clean)
    assert not list(tmp_path.glob(".*.partial"))


@pytest.mark.parametrize(("fate", "cause"), [(signal.SIGSEGV, "Blender died"), (signal.SIGKILL, "out of memory")])
def test_a_worker_s_death_costs_one_model(cad, tmp_path, fate, cause):
    job = start("render", cad, tmp_path, *OPTIONS)
    writer_of(tmp_path).send_signal(fate)
    assert cause in job.communicate()[1]
    assert (job.returncode, len(read_shards(tmp_path))) == (1, 1)
    assert not list(tmp_path.glob(".*.partial"))


def test_a_killed_training_leaves_no_loader(renders, tmp_path):
    job = start("features.training", renders, tmp_path / "model.h5", "--backbone", "resnet18.a1_in1k", "--size", 64)

    def loaders():
        with suppress(psutil.NoSuchProcess):
            return [child for child in job.children(recursive=True) if child.name().startswith("pt_data")]

    wait_for(loaders)
    children = job.children(recursive=True)
    job.kill()
    job.wait()
    assert wait_for(lambda: all(map(is_gone, children)))


def test_a_hang_costs_one_model(cad, tmp_path, command):
    shutil.copy(cad / "markers.blend", tmp_path)
    (tmp_path / "stuck.obj").write_text("mtllib stuck.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    os.mkfifo(tmp_path / "stuck.mtl")  # reading it never ends
    result = command("render", tmp_path, tmp_path / "out", *OPTIONS, env=os.environ | {"SVP_STALL_SECONDS": "12"})
    assert "stuck.obj: Blender made no progress for 12 seconds" in result.stderr
    assert (result.returncode, len(read_shards(tmp_path / "out"))) == (1, 1)


def test_no_room_is_one_message_and_no_damaged_file(cars, tmp_path, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    result = command("render", cars[0], tmp_path, "--azimuth-step", 4, "--elevations", 10, preexec_fn=limit)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith(".000.h5: File too large")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_no_room_for_a_generated_car_leaves_no_part_of_it(tmp_path, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = command("render.cars", tmp_path, "--count", 1, preexec_fn=limit)
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "is the disk full?" in result.stderr


def test_a_second_run_on_a_folder_is_turned_away(cad, tmp_path, command):
    with sole_writer(tmp_path):
        assert "another run is writing here" in command("render", cad, tmp_path, *OPTIONS).stderr


def test_a_model_s_shards_share_one_preparation_and_leave_none_behind(cad, clean, tmp_path, monkeypatch):
    monkeypatch.setattr("render.plan.MOST_VIEWS_A_SHARD", {SMALL.engine: 90})
    render_folder(cad / "hidden_parts.blend", tmp_path, SMALL)
    np.testing.assert_array_equal(np.concatenate(contents(tmp_path)), clean[0])
    assert not (tmp_path / WORK_FOLDER).exists()


def test_dask_gives_the_same_files_though_a_worker_is_killed(cad, clean, cluster, renders, hog_model, tmp_path):
    job = start("render", cad, "out", *OPTIONS, "--scheduler", cluster, cwd=tmp_path)
    writer_of(tmp_path / "out").parent().kill()
    assert (job.communicate()[1].count("error"), job.returncode) == (0, 0)
    np.testing.assert_array_equal(contents(tmp_path / "out"), clean)

    (cache := tmp_path / "model.h5.cache").mkdir()
    shutil.copy(next(hog_model.with_name(cache.name).glob("*-encoder.npy")), cache)
    assert build_model(renders, tmp_path / "model.h5", Recipe("hog"), "cpu", cluster).views_encoded == 72
    np.testing.assert_allclose(Model(tmp_path / "model.h5").bank, Model(hog_model).bank, atol=1e-4)
