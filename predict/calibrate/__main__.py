"""python -m predict.calibrate"""

import json
import threading
from pathlib import Path

import click

from predict.calibrate import calibrate, draw_grid
from predict.detect import Finder, load_detector
from predict.draw.folder import JPEG
from predict.jobs.options import device_option, model_option
from predict.jobs.outcomes import Request
from predict.predictor import Predictor
from viewpoint.formats.camera_file import describe_camera
from viewpoint.geometry.camera import Lens
from viewpoint.running.commands import run_command, stop_on_signal
from viewpoint.running.outputs import Outputs, named_after, one_name
from viewpoint.running.terminal import log


@click.command()
@click.argument("clip", help="A video, a stream, or a folder of frames or photos, from one fixed camera.")
@click.option("--focal", type=float, help="The focal length in pixels, if you know it.")
@click.option("--draw", type=Path, help="Save a picture of the road's grid to this folder.")
@click.option("--detector", help="As for python -m predict.")
@model_option
@device_option
def command(
    clip: str, focal: float | None, draw: Path | None, detector: str | None, model: Path | None, device: str
) -> None:
    """Print the camera.json that a fixed camera's vehicles show."""
    request, stop, focal = Request.of(clip), threading.Event(), None if focal is None else Lens(focal).fx
    predictor = Predictor.load(model, device=device)
    finder = Finder(predictor, load_detector(predictor.model, detector))
    if request.address:
        stop_on_signal(stop)
        log.info("Watching %s until enough vehicles have passed; Ctrl-C goes by those seen so far", request.address)
    camera, spreads, vehicles, picture = calibrate(finder, clip, focal, stop)
    doubts = {"uncertainty": {name: round(spread, 2) for name, spread in spreads.items()}, "vehicles": vehicles}
    print(json.dumps(describe_camera(camera) | doubts), flush=True)
    log.info(
        f"From {vehicles} vehicles: focal length {camera.fx:.0f} ± {spreads['focal']:.0f} pixels, "
        f"pitch {camera.pitch:.1f} ± {spreads['pitch']:.1f}°, roll {camera.roll:.1f} ± {spreads['roll']:.1f}°, "
        f"height {camera.height:.1f} ± {spreads['height']:.1f} m"
    )
    if draw is None:
        log.info("--draw FOLDER adds a picture of the road's grid, to check it by")
        return
    outputs, origin = Outputs(draw), one_name(request.source.path, draw) + " grid"
    target = outputs.claim(draw / named_after(request.source.path, "-grid.jpg"), origin)
    with outputs.writing(target, origin) as partial:
        draw_grid(picture, camera).save(partial, **JPEG)  # type: ignore[arg-type]
    log.info("See %s", target)


def main() -> None:
    run_command(command, extra="detect")


if __name__ == "__main__":
    main()
