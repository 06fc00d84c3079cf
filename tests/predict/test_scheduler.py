"""`--scheduler`, on a real scheduler and workers that run in another folder."""

import csv
import io
import subprocess
import sys
import time

import numpy as np
import psutil
from distributed import Client

from tests.layouts import write
from viewpoint.formats.video import writing_video
from viewpoint.geometry.angles import angle_error


def assert_alike(text, expected):
    """But for the encoder's rounding, which varies with the batch."""
    rows, wanted = (list(csv.DictReader(io.StringIO(one))) for one in (text, expected))
    for name in ("image", "x1", "status", "error", "frame", "track"):
        assert [row.get(name) for row in rows] == [row.get(name) for row in wanted]
    assert angle_error(*([float(row["azimuth"] or 0) for row in one] for one in (rows, wanted))).max() < 1


def test_the_rows_are_the_same_though_a_worker_dies_and_the_run_is_killed(command, cluster, hog_model, photo, tmp_path):
    for number in range(500):
        write(tmp_path / f"photos/{number:03}.jpg", photo.rotate(number % 9 - 4))
    write(tmp_path / "photos/100.jpg", "junk")
    options, output = ("predict", "photos", "--model", hog_model, "--format", "csv"), tmp_path / "rows.csv"
    remote = (*options, "--scheduler", cluster, "--output", output.name)
    job = subprocess.Popen([sys.executable, "-m", *map(str, remote)], cwd=tmp_path, stderr=subprocess.DEVNULL)

    def wait_for_rows(count):
        while not (output.exists() and output.read_text().count("\n") > count):
            assert job.poll() is None
            time.sleep(0.002)

    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        worker = next(iter(client.run(lambda: psutil.Process().pid).values()))
        wait_for_rows(1)
        psutil.Process(worker).kill()
    wait_for_rows(200)
    job.kill()
    job.wait()
    result = command(*remote, cwd=tmp_path)
    assert (result.returncode, result.stderr.count("photos/100.jpg")) == (1, 1)
    assert " 0 inputs were there" not in result.stderr
    header, *lines = output.read_text().splitlines(keepends=True)  # a failure's row moves, as it is tried again
    assert_alike(header + "".join(sorted(lines)), command(*options, cwd=tmp_path).stdout)


def test_a_clip_gives_its_rows_and_tracks(command, cluster, street, tmp_path):
    with writing_video(tmp_path / "clip.mp4") as add:
        for number in range(4):
            add(np.asarray(street[0]), number / 5)
    edges = ",".join(map(str, street[1]))
    write(tmp_path / "boxes.csv", "frame,x1,y1,x2,y2\n" + "".join(f"{number},{edges}\n" for number in range(4)))
    options = "predict", "clip.mp4", "--boxes", "boxes.csv", "--model", "shipped", "--focal", 900, "--format", "csv"
    result = command(*options, "--scheduler", cluster, "--tracks", "tracks.csv", cwd=tmp_path)
    assert_alike(result.stdout, command(*options, cwd=tmp_path).stdout)
    [track] = csv.DictReader((tmp_path / "tracks.csv").read_text().splitlines())
    assert (track["clip"], track["frames"], float(track["speed_kmh"])) == ("clip.mp4", "4", 0)
