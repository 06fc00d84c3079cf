"""Twenty kills at random moments, across rendering and model building, against one clean run."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import psutil
import typer

from benchmarks import fresh
from render.cars.fleet import generate_fleet
from viewpoint.running.terminal import run_command

KILLS_A_STAGE = 10

app = typer.Typer(add_completion=False)


@app.command()
def kills() -> None:
    folder, rng = fresh("kills"), np.random.default_rng(0)
    generate_fleet(folder / "cad", 6)
    for stage in ("render", "features"):
        start = time.perf_counter()
        subprocess.run(_command(stage, folder / "clean"), check=True, capture_output=True)
        seconds, done = time.perf_counter() - start, 0
        while done < KILLS_A_STAGE:
            job = psutil.Popen(_command(stage, folder / "killed"), stderr=subprocess.DEVNULL)
            with suppress(psutil.TimeoutExpired):
                job.wait(rng.uniform(0.05, 0.45) * seconds)
                # It finished, so take some of its work away for the next kill to interrupt.
                for path in sorted(folder.glob("killed/renders/*.h5" if stage == "render" else "killed/*.cache/*.npy"))[
                    ::2
                ]:
                    path.unlink()
                continue
            workers = job.children(recursive=True)
            job.kill()
            job.wait()
            time.sleep(0.3)
            assert not any(map(_is_running, workers)), "an orphan worker"
            done += 1
        subprocess.run(_command(stage, folder / "killed"), check=True, capture_output=True)
    clean, killed = _contents(folder / "clean"), _contents(folder / "killed")
    assert clean.keys() == killed.keys() and not list(folder.rglob("*.partial"))
    worst = max(np.abs(np.subtract(clean[name], killed[name], dtype=float)).max() for name in clean)
    print(f"after {2 * KILLS_A_STAGE} kills, the greatest difference in {len(clean)} arrays is {worst:g}")


def _command(stage: str, folder: Path) -> list:
    if stage == "render":
        options = [folder.parent / "cad", folder / "renders", "--azimuth-step", "3", "--elevations", "10"]
    else:
        options = [folder / "renders", folder / "model.h5", "--backbone", "hog", "--dimensions", "32"]
    return [sys.executable, "-m", stage, *options]


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _contents(folder: Path) -> dict[str, np.ndarray]:
    arrays = {}
    for path in folder.rglob("*.h5"):
        with h5py.File(path) as file:
            file.visit((names := []).append)
            for name in names:
                if isinstance(file[name], h5py.Dataset) and file[name].dtype != object:
                    arrays[f"{path.name}/{name}"] = (
                        np.array(file[name][()].tolist()) if name == "labels" else file[name][()]
                    )
    return arrays


if __name__ == "__main__":
    run_command(app)
