"""Video, the page and long runs, as users meet them, on small and large inputs."""

import sys
import time
from itertools import repeat
from pathlib import Path
from shutil import which

import click
import numpy as np
import psutil
from PIL import Image

from benchmarks import assets_argument, fresh
from benchmarks.service import serving
from benchmarks.timing import timed
from predict import Predictor
from predict.model import SHIPPED_MODEL
from viewpoint.formats.video import writing_video
from viewpoint.running.commands import run_command

# From a key to the end of the frame that shows its effect, in milliseconds.
PRESS = """async key => {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await new Promise(requestAnimationFrame); while (document.getElementById("label").ariaBusy === "true");
    await new Promise(resolve => setTimeout(resolve));
    return performance.now() - start;
}"""

app = click.Group()


@app.command()
@assets_argument
def video(assets: Path) -> None:
    """The KITTI drive, to and fro."""
    frames, folder = sorted((assets / "photos/kitti-sequence/image_02/0001").iterdir()), fresh("video")
    for count, zoom in ((31, 1), (310, 1), (31, 3)):
        pictures = [
            np.asarray(frame.resize((frame.width * zoom, frame.height * zoom))) for frame in map(Image.open, frames)
        ]
        with writing_video(clip := folder / f"{count}-{zoom}.mp4") as add:
            for number in range(count):
                add((pictures + pictures[::-1])[number % (2 * len(frames))], number / 10)
        run = timed(sys.executable, "-m", "predict", clip, "--model", "shipped", "--draw", folder / "drawn")
        print(f"{count} frames of {pictures[0].shape[1]} x {pictures[0].shape[0]}, drawn: {run}")


@app.command()
@assets_argument
def page(assets: Path) -> None:
    """From the upload to the drawing, and from a key to the turned model."""
    from playwright.sync_api import sync_playwright

    folder, photo = fresh("page"), Image.open(assets / "photos/stanford/images/00012.jpg")
    photo.save(folder / "1-crop.jpg")
    photo.resize((8000, 6000)).save(folder / "2-48-megapixels.jpg")
    Image.open(assets / "photos/kitti-frames/image_2/000008.png").save(folder / "3-street.jpg")
    with sync_playwright() as playwright:
        tab, start = playwright.chromium.launch(executable_path=which("chromium")).new_page(), time.perf_counter()
        with serving() as (_, address):
            print(f"start: {time.perf_counter() - start:.1f} s")
            for path in [folder / "1-crop.jpg", *sorted(folder.iterdir())]:
                tab.goto(address)
                tab.wait_for_selector("#welcome")
                start = time.perf_counter()
                tab.set_input_files("#photo", path)
                tab.wait_for_selector("#drawing .box")
                print(f"{path.name}: {time.perf_counter() - start:.2f} s")
            tab.get_by_role("tab", name="Label").click()
            tab.fill("#folder", str(folder))
            tab.click("#open")
            tab.wait_for_selector("#close-up .box")
            for key in ("ArrowLeft", "ArrowLeft", "Enter", "ArrowLeft", "Enter"):
                tab.wait_for_timeout(1000)
                print(f"{key}: {tab.evaluate(PRESS, key):.0f} ms")


@app.command()
@assets_argument
@click.option("--count", default=100000)
def memory(assets: Path, count: int) -> None:
    queries = repeat((assets / "photos/stanford/images/00012.jpg", None), count)
    for number, _ in enumerate(Predictor.load(SHIPPED_MODEL).stream(queries), 1):
        if number % (count // 10) == 0:
            print(f"after {number:,}: {psutil.Process().memory_info().rss / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    run_command(app)
