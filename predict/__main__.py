"""python -m predict"""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from predict.inputs.cameras import with_cameras
from predict.inputs.sources import find_photos, is_video, read_path_list
from predict.jobs.job import DetectorSettings, Job, Requests
from predict.jobs.options import (
    CategoryOption,
    DeviceOption,
    ImagesOption,
    ModelOption,
    RefineOption,
    parse_classes,
)
from predict.jobs.outcomes import requests_for
from predict.output.records import Extras
from predict.output.rows import Format
from predict.predictor import Predictor
from viewpoint.running.outputs import one_name
from viewpoint.running.terminal import run_command

app = typer.Typer(add_completion=False)


def _under(panel: str) -> Any:
    return lambda text, *names, **others: typer.Option(*names, help=text, rich_help_panel=panel, **others)


given, found, written, camera = map(_under, ("Input", "Whole photos and video", "Output", "Heading on the road"))


@app.command()
def predict(
    inputs: Annotated[list[Path] | None, typer.Argument(help="Crops of one object each, folders, or videos.")] = None,
    listed: Annotated[Path | None, given("A text file of more inputs, one a line; - is stdin.", "--list")] = None,
    boxes: Annotated[Path | None, given("Boxes instead: CSV, COCO JSON, or YOLO or KITTI text.")] = None,
    images: ImagesOption = None,
    classes: Annotated[str, given("Which classes to keep, as in car,bus.", show_default="vehicles")] = "",
    detect: Annotated[bool, found("Find every vehicle in each photo.", "--detect")] = False,
    main: Annotated[bool, found("Find the main vehicle: one row a photo.", "--main")] = False,
    detector: Annotated[str | None, found("A DETR checkpoint's name or folder, or an exported .onnx file.")] = None,
    min_score: Annotated[float | None, found("The least score of a detection.", min=0.05, max=1)] = None,
    fine: Annotated[bool, found("Find smaller vehicles too, more slowly.", "--fine")] = False,
    video: Annotated[bool, found("Take each folder as the frames of a clip.", "--video")] = False,
    stride: Annotated[int, found("Take every Nth frame.", min=1)] = DetectorSettings.stride,
    fps: Annotated[float, found("The frame rate of a folder of frames.", min=0.01, max=1000)] = DetectorSettings.fps,
    form: Annotated[
        Format | None, written("By default a table, or as --output ends.", "--format", case_sensitive=False)
    ] = None,
    output: Annotated[Path | None, written("A file that a rerun carries on, or a folder for kitti.")] = None,
    draw: Annotated[Path | None, written("Save pictures or videos of the answers to this folder.")] = None,
    top: Annotated[int, written("List this many neighbours.", min=1, max=1000)] = 1,
    keypoints: Annotated[bool, written("Find keypoints too.", "--keypoints")] = False,
    distribution: Annotated[bool, written("Add all 360 azimuths' probabilities.", "--distribution")] = False,
    focal: Annotated[float | None, camera("The focal length, in pixels.")] = None,
    calib: Annotated[Path | None, camera("A KITTI calibration, or a folder of them.", exists=True)] = None,
    pitch: Annotated[float | None, camera("How many degrees the camera looks down.")] = None,
    model: ModelOption = None,
    category: CategoryOption = None,
    refine: RefineOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Tell from which azimuth and elevation photos were taken."""
    inputs, kinds = inputs or [], parse_classes(classes)
    form = form or (Format.TABLE if not output else Format.CSV if output.suffix.lower() == ".csv" else Format.JSONL)
    clips = video or any(map(is_video, inputs))
    searching = detect or main or clips
    mistakes = {
        "give either images and folders, or --boxes FILE": bool(inputs or listed) == bool(boxes),
        "--boxes already says where the objects are; leave out --detect, --main and --video": boxes and searching,
        "give either --focal or --calib": focal is not None and calib,
        "--pitch needs --focal or --calib": pitch is not None and focal is None and not calib,
        "--images is for --boxes": images and not boxes,
        "--classes needs --detect or --boxes": kinds and not (boxes or searching),
        "--detector, --min-score and --fine need --detect": (detector or min_score or fine) and not searching,
        "--stride needs video files or --video": stride > 1 and not clips,
        "--main and --format coco are for photos, not video": clips and (main or form is Format.COCO),
        "--distribution needs --format csv or jsonl": distribution and form not in {Format.CSV, Format.JSONL},
        "--format kitti needs --output FOLDER": form is Format.KITTI and not output,
        "--output is for csv, jsonl and kitti; send the others to a file with >": output and form in {"table", "coco"},
    }
    for message in filter(mistakes.get, mistakes):
        raise typer.BadParameter(message)

    requests: Requests
    if boxes:
        from predict.inputs.boxes import read_boxes

        requests = requests_for((box_files := read_boxes(boxes, images, kinds)).objects)
    else:
        requests, box_files = find_photos(chain(inputs, read_path_list(listed) if listed else ()), video, clips), None
    if headings := focal is not None or calib is not None:
        requests = with_cameras(requests, focal, calib, pitch or 0)
    predictor = Predictor.load(model, refine, category, device)
    names = predictor.pipeline.keypoint_names() if keypoints or form is Format.COCO else []
    if not (boxes or searching):
        predictor.pipeline.categories.of("")  # so that a model that needs one says so once
    tracked = box_files is not None and any(item.detection.track is not None for item in box_files.objects)
    with_categories = searching or len(predictor.model.description.categories) > 1
    extras = Extras(top, names, distribution, with_categories, clips or tracked, headings)
    job = Job(
        predictor, extras, detect or main, DetectorSettings(detector, kinds, min_score, fine, main, stride, fps), draw
    )
    settings = output and {
        "model": predictor.model.fingerprint,
        "file of boxes": boxes and one_name(boxes, output.parent),
        "format": form,
        "set of options": [asdict(extras), predictor.pipeline.refine, category and category.lower()],
        "way of finding objects": [job.detecting, asdict(job.settings)],
    }
    job.write(requests, form, output, settings or {}, box_files)
    job.raise_failures()


def main() -> None:
    run_command(app, extra="detect")


if __name__ == "__main__":
    main()
