"""Kills at random moments of rendering, building, training, predicting and video, against one clean run of each."""

import csv
import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import click
import h5py
import numpy as np
import psutil

from benchmarks import assets_argument, fresh
from render.cars.fleet import generate_fleet
from viewpoint.formats.photo import read_photo
from viewpoint.formats.video import read_frames, writing_video
from viewpoint.running.commands import run_command

# Each runs in its own folder, beside the inputs. The later ones read the clean run's renders.
STAGES = {
    "render": "render ../cad renders --random 60 --orient-with none",
    "model": "features ../render-clean/renders model.h5",
    "train": "features.training ../render-clean/renders model.h5 --backbone resnet18 --size 64 --samples 960",
    "predict": "predict ../photos --model shipped --output rows.csv --draw drawn",
    "video": "predict ../clips --video --model shipped --output rows.jsonl --draw drawn",
}
# A checkpoint every second, so that a short run has some to resume from.
START = "import runpy, sys; {}runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
OFTEN = "import features.training.optimisation as loop; loop.CHECKPOINT_SECONDS = 1; "


@click.command()
@assets_argument
@click.option("--count", default=6, help="Kills a stage.")
@click.option("--without", type=click.Choice(list(STAGES)[1:]), multiple=True, help="Leave this stage out.")
def kills(assets: Path, count: int, without: tuple[str, ...]) -> None:
    folder, rng = fresh("kills"), np.random.default_rng(0)
    _make_inputs(assets, folder)
    for stage, words in STAGES.items():
        if stage in without:
            continue
        command = [sys.executable, "-c", START.format(OFTEN * (stage == "train")), *words.split()]
        (clean := folder / f"{stage}-clean").mkdir()
        start = time.perf_counter()
        subprocess.run(command, cwd=clean, check=True, capture_output=True)
        seconds, left, worst = time.perf_counter() - start, count, (0.0, "")
        while left:
            (killed := folder / f"{stage}-{left}").mkdir(exist_ok=True)
            while left and _kill(command, killed, rng.uniform(0.1, 0.7) * seconds):
                left -= 1
            subprocess.run(command, cwd=killed, check=True, capture_output=True)
            worst = max(worst, _difference(_contents(clean), _contents(killed)))
            assert not list(killed.rglob("*.partial"))
            shutil.rmtree(killed)
        print(
            f"{stage}: after {count} kills, the greatest difference from a clean run is {worst[0]:g}, in {worst[1]}",
            flush=True,
        )


def _make_inputs(assets: Path, folder: Path) -> None:
    generate_fleet(folder / "cad", 4)
    for name in ("photos", "clips"):
        (folder / name).mkdir()
    for path in sorted((assets / "photos/stanford/images").iterdir())[:80]:
        shutil.copy(path, folder / "photos")
    for number, paths in enumerate(np.array_split(sorted(assets.glob("photos/kitti-sequence/image_02/*/*")), 4)):
        with writing_video(folder / f"clips/{number}.mp4") as add:
            for frame, path in enumerate(paths):
                add(read_photo(path).array, frame / 10)


def _kill(command: list[str], folder: Path, seconds: float) -> bool:
    """False if it finished first."""
    job = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with suppress(psutil.TimeoutExpired):
        assert job.wait(seconds) == 0
        return False
    workers = job.children(recursive=True)
    job.kill()
    job.wait()
    time.sleep(0.5)
    assert not any(map(_is_running, workers)), "an orphan worker"
    return True


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _contents(folder: Path) -> dict[str, np.ndarray]:
    arrays = {}
    for path in folder.rglob("[!.]*"):
        name = str(path.relative_to(folder))
        if path.suffix == ".h5":
            with h5py.File(path) as file:
                file.visit((keys := []).append)
                datasets = (key for key in keys if isinstance(file[key], h5py.Dataset) and file[key].dtype != object)
                arrays |= {
                    f"{name}/{key}": np.array(file[key][()].tolist() if key == "labels" else file[key])
                    for key in datasets
                }
        elif path.suffix in {".mp4", ".jpg"}:  # whole, and of the same size
            frames = (
                [frame.image for frame in read_frames(path, 1, 1)]
                if path.suffix == ".mp4"
                else [read_photo(path).array]
            )
            arrays[name] = np.array([frame.shape for frame in frames])
        elif path.suffix in {".csv", ".jsonl"}:
            lines = path.read_text().splitlines()
            rows = list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))
            order = " ".join(f"{row['image']} {row.get('frame')} {row.get('track')}" for row in rows)
            arrays[f"{name} {order}"] = np.array([row["azimuth"] for row in rows], float)
    return arrays


def _difference(clean: dict[str, np.ndarray], killed: dict[str, np.ndarray]) -> tuple[float, str]:
    """The greatest, and the file that has it."""
    assert {name: array.shape for name, array in clean.items()} == {name: array.shape for name, array in killed.items()}
    gaps = {name: np.abs(np.subtract(clean[name], killed[name], dtype=float)) for name in clean}
    return max((np.nanmax(gap), name.split()[0]) for name, gap in gaps.items())


if __name__ == "__main__":
    run_command(kills)
