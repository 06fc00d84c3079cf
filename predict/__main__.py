"""python -m predict"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import click

from predict.inputs.cameras import Mounting, with_cameras
from predict.inputs.sources import find_photos, is_video, read_path_list
from predict.jobs.job import DetectorSettings, Job, Requests
from predict.jobs.options import (
    category_option,
    device_option,
    images_option,
    model_option,
    parse_classes,
    refine_option,
)
from predict.jobs.outcomes import Request, requests_for
from predict.output.records import Extras
from predict.output.rows import Format
from predict.predictor import Predictor
from viewpoint.running.commands import OneOf, run_command, stop_on_signal
from viewpoint.running.outputs import one_name


@click.command()
@click.argument("inputs", nargs=-1, help="Crops of one object each, folders, videos, or one stream; - is stdin.")
@click.option("--list", "listed", type=Path, help="A text file of more inputs, one a line; - is stdin.")
@click.option("--boxes", type=Path, help="Boxes instead: CSV, COCO JSON, YOLO, KITTI or MOT text.")
@images_option
@click.option("--classes", default="", show_default="vehicles", help="Which classes to keep, as in car,bus.")
@click.option("--detect", is_flag=True, help="Find the model's objects in each photo.")
@click.option("--main", is_flag=True, help="Find the main vehicle: one row a photo.")
@click.option("--detector", help="A model file, shipped, detr, a DETR checkpoint, or an .onnx file.")
@click.option("--min-score", type=click.FloatRange(0.05, 1), help="The least score of a detection.")
@click.option("--fine", is_flag=True, help="Find smaller vehicles too, more slowly.")
@click.option("--video", is_flag=True, help="Take each folder as the frames of a clip.")
@click.option("--stride", type=click.IntRange(1), default=1, help="Take every Nth frame.")
@click.option("--fps", type=click.FloatRange(0.01, 1000), default=10.0, help="The frame rate of a folder of frames.")
@click.option("--live", is_flag=True, help="Answer each frame at once, drop late ones, and reconnect.")
@click.option("--tracks", type=Path, help="Write a row for each vehicle to this file.")
@click.option("--format", "form", type=OneOf(Format), help="By default a table, or as --output ends.")
@click.option("--output", type=Path, help="A file that a rerun carries on, or a folder for kitti.")
@click.option("--draw", type=Path, help="Save pictures or videos of the answers to this folder.")
@click.option("--top", type=click.IntRange(1, 1000), default=1, help="List this many neighbours.")
@click.option("--keypoints", is_flag=True, help="Find keypoints too.")
@click.option("--distribution", is_flag=True, help="Add all 360 azimuths' probabilities.")
@click.option("--camera", type=Path, help="A camera.json, or OpenCV's or ROS's calibration. It adds metres.")
@click.option("--focal", type=float, help="The focal length, in pixels.")
@click.option("--calib", type=click.Path(exists=True, path_type=Path), help="A KITTI calibration, or a folder of them.")
@click.option("--pitch", type=float, help="How many degrees the camera looks down.")
@click.option("--roll", type=float, help="How many degrees the scene leans anticlockwise.")
@click.option("--height", type=float, help="How many metres the camera is above the road.")
@click.option("--scheduler", help="Predict on the Dask cluster at this address.")
@model_option
@category_option
@refine_option
@device_option
def predict(
    inputs: Sequence[str],
    listed: Path | None,
    boxes: Path | None,
    images: Path | None,
    classes: str,
    detect: bool,
    main: bool,
    detector: str | None,
    min_score: float | None,
    fine: bool,
    video: bool,
    stride: int,
    fps: float,
    live: bool,
    tracks: Path | None,
    form: Format | None,
    output: Path | None,
    draw: Path | None,
    top: int,
    keypoints: bool,
    distribution: bool,
    camera: Path | None,
    focal: float | None,
    calib: Path | None,
    pitch: float | None,
    roll: float | None,
    height: float | None,
    scheduler: str | None,
    model: Path | None,
    category: str | None,
    refine: bool | None,
    device: str,
) -> None:
    """Tell from which azimuth and elevation photos were taken."""
    kinds = parse_classes(classes)
    form = form or (Format.TABLE if not output else Format.CSV if output.suffix.lower() == ".csv" else Format.JSONL)
    named = list(map(Request.of, inputs))
    streaming = live or any(request.address for request in named)
    clips = video or streaming or any(is_video(request.source.path) for request in named)
    searching = detect or main or (clips and not boxes)
    cameras, mounting = sum(one is not None for one in (camera, focal, calib)), Mounting(pitch, roll, height)
    mistakes = {
        "give either images and folders, or --boxes FILE": bool(inputs or listed) == bool(boxes and not clips),
        "--boxes already says where the objects are; leave out --detect and --main": boxes and searching,
        "a stream, --live or a clip's --boxes needs exactly one input": (streaming or (boxes and clips))
        and (len(inputs) != 1 or listed),
        "--format kitti is for files; a stream's rows are a table, csv or jsonl": streaming and form is Format.KITTI,
        "--scheduler is for files, not a stream": scheduler and streaming,
        "--scheduler draws photos, but not clips": scheduler and draw and clips,
        "--tracks needs video files, --video or a stream": tracks and not clips,
        "--tracks and --output need two files": tracks and output and tracks.resolve() == output.resolve(),
        "give only one of --camera, --focal and --calib": cameras > 1,
        "--pitch, --roll and --height need --camera, --focal or --calib": mounting != Mounting() and not cameras,
        "--images is for the --boxes of photos": images and (clips or not boxes),
        "--classes needs --detect or --boxes": kinds and not (boxes or searching),
        "--detector, --min-score and --fine need --detect": (detector or min_score or fine) and not searching,
        "--stride needs video files or --video": stride > 1 and not clips,
        "--main and --format coco are for photos, not video": clips and (main or form is Format.COCO),
        "--distribution needs --format csv or jsonl": distribution and form not in {Format.CSV, Format.JSONL},
        "--format kitti needs --output FOLDER": form is Format.KITTI and not output,
        "--format bop is for photos, with --camera or --focal": form is Format.BOP and (clips or not cameras),
        "--output is not for a table or coco; send them to a file with >": output and form in {"table", "coco"},
    }
    for message in filter(mistakes.get, mistakes):
        raise click.UsageError(message)

    requests: Requests
    box_files = playback = None
    if clips:
        from predict.inputs.boxes import read_clip_boxes
        from predict.video.following import Playback

        playback = Playback(stride, fps, live, read_clip_boxes(boxes, kinds) if boxes else None)
    if boxes and not clips:
        from predict.inputs.boxes import read_boxes

        requests = requests_for((box_files := read_boxes(boxes, images, kinds)).objects)
    elif playback and (streaming or boxes):
        requests = named
    else:
        paths = chain((request.source.path for request in named), read_path_list(listed) if listed else ())
        requests = find_photos(paths, video, clips)
    if cameras:
        requests = with_cameras(requests, camera, focal, calib, mounting)
    predictor = Predictor.load(model, refine, category, "cpu" if scheduler else device)
    names = predictor.pipeline.keypoint_names() if keypoints or form is Format.COCO else []
    if not (boxes or searching):
        predictor.pipeline.categories.of("")  # so that a model that needs one says so once
    tracked = box_files is not None and any(item.detection.track is not None for item in box_files.objects)
    with_categories = searching or clips or len(predictor.model.description.categories) > 1
    sizes = bool(predictor.model.description.classes)
    extras = Extras(top, names, distribution, with_categories, clips or tracked, bool(cameras), streaming, sizes)
    search = DetectorSettings(detector, kinds, min_score, fine, main)
    job = Job(predictor, extras, detect or main, search, draw, playback, tracks)
    settings = output and {
        "model": predictor.model.fingerprint,
        "file of boxes": boxes and [one_name(boxes, output.parent), clips and boxes.stat().st_mtime_ns],
        "format": form,
        "set of options": [asdict(extras), predictor.pipeline.refine, category and category.lower()],
        "way of finding objects": [job.detecting, asdict(search), stride, fps],
    }
    if playback and streaming:
        stop_on_signal(playback.stop)
    with ExitStack() as stack:
        if scheduler:
            from predict.jobs.remote import Remote
            from viewpoint.running.workers import connect

            job.remote = Remote(stack.enter_context(connect(scheduler)), refine, category, device)
        job.write(requests, form, output, settings or {}, box_files)
    job.raise_failures()


def main() -> None:
    run_command(predict, extra="detect")


if __name__ == "__main__":
    main()
