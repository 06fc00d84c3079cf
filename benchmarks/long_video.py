"""How fast traffic is tracked, and whether a stream's memory stays flat."""

import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np
import psutil
from PIL import Image

from benchmarks import assets_argument, fresh
from benchmarks.timing import timed
from predict.video.filming import as_jpeg
from viewpoint.formats.video import read_frames, writing_video
from viewpoint.running.commands import run_command

PREDICT = (sys.executable, "-m", "predict", "--model", "shipped")
FULL_HD, FPS, SECONDS = (1920, 1080), 25, 30
app = click.Group()


@app.command()
@assets_argument
def speed(assets: Path) -> None:
    """The roadside frames as they are, and enlarged to 1080p at 25 a second, to and fro."""
    source, folder = assets / "photos/roadside", fresh("long-video")
    paths, options = sorted((source / "images").iterdir()), ("--camera", source / "camera.json", "--format", "csv")
    timed(*PREDICT, paths[0], "--detect")  # so that no download or export is timed
    for extra in ((), options):
        run = timed(*PREDICT, source / "images", "--video", "--fps", 12.5, *extra)
        print(f"roadside{', with its camera' * bool(extra)}: {len(paths) / run.seconds:.1f} frames a second; {run}")
    pictures = [np.asarray(Image.open(path).resize(FULL_HD)) for path in paths]
    with writing_video(clip := folder / "1080p.mp4") as add:
        for number, picture in enumerate(islice(cycle(pictures + pictures[::-1]), FPS * SECONDS)):
            add(picture, number / FPS)
    for extra in ((), ("--draw", folder)):
        run = timed(*PREDICT, clip, "--focal", 2250, "--pitch", 12, *extra)
        print(f"{SECONDS} s of 1080p{', drawn' * bool(extra)}: {run.seconds / SECONDS:.2f} times its length; {run}")


@app.command()
@assets_argument
@click.option("--count", default=100000)
def memory(assets: Path, count: int) -> None:
    """A busy motorway's clip, over and over on stdin, with metres, rows and tracks."""
    folder = fresh("long-video")
    frames = [as_jpeg(frame.image) for frame in read_frames(assets / "photos/cctv/clip.avi", 1, FPS)]
    options = (
        "--fps",
        str(FPS),
        "--focal",
        "400",
        "--pitch",
        "20",
        "--output",
        folder / "rows.csv",
        "--tracks",
        folder / "tracks.csv",
    )
    with psutil.Popen([*PREDICT, "-", *options], stdin=subprocess.PIPE) as process:
        for number, frame in enumerate(islice(cycle(frames), count), 1):
            process.stdin.write(frame)
            if number % (count // 10) == 0:
                print(f"after {number:,} frames: {process.memory_info().rss / 1e6:.1f} MB", flush=True)
    if process.returncode:
        raise SystemExit("it failed")


if __name__ == "__main__":
    run_command(app)
