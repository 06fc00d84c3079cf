"""The figures of docs/model-card.md that rest on real traffic."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks import assets_argument
from evaluation.readers import Subset, read_dataset
from evaluation.scoring import evaluate
from predict import Box, Camera, Prediction, Predictor
from predict.calibrate import calibrate
from predict.detect import Finder
from predict.video import follow
from viewpoint.formats.camera_file import read_camera
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.boxes import overlaps
from viewpoint.running.commands import run_command

PARTS = ("distances", "detections", "roadside", "cctv")
# Its frames are 80 or 120 ms apart. This is their mean rate, at which its labelled speeds and distances agree.
ROADSIDE_FPS, COUNTED_HEIGHT, PARKED_KMH = 10.4, 30, 3
STATED_FPS = 12.5
Rows = list[tuple[int, Prediction]]


@click.command()
@assets_argument
@click.option("--only", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--model", default="shipped")
def traffic(assets: Path, only: tuple[str, ...], model: str) -> None:
    predictor, photos = Predictor.load(model), assets / "photos"
    if "distances" in only:
        for name in ("kitti-3d", "side-views"):
            _print(f"{name}, labelled boxes", distance_figures(predictor, photos / name))
    if "detections" in only:
        figures = evaluate(predictor, read_dataset(photos / "kitti-3d", subset=Subset.ALL), detect=True).kitti
        _print("kitti-3d, detections", figures)
    if "roadside" in only:
        finder, folder = Finder(predictor), photos / "roadside"
        found = calibrate(finder, folder / "images")
        _print("roadside, calibrated", dict(zip(found.spreads, found.values, strict=True)))
        _print("its uncertainty", found.spreads)
        for name, camera in (("its camera.json", read_camera(folder / "camera.json")), ("calibrated", found.camera)):
            _print(f"roadside, {name}", roadside_figures(finder, folder, camera))
    if "cctv" in only:
        _print("cctv", cctv_figures(Finder(predictor), photos / "cctv"))


def distance_figures(predictor: Predictor, folder: Path) -> dict[str, float]:
    """Of untruncated cars from 25 pixels tall, with occlusion up to 1."""
    dataset = read_dataset(folder, subset=Subset.ALL, classes=["car"])
    cars = [
        car for car in dataset.labels if not car.truncated and car.occluded in "01" and car.detection.box.height >= 25
    ]
    figures = evaluate(predictor, replace(dataset, labels=cars)).figures
    return {"cars": len(cars)} | {name: value for name, value in figures.items() if name.startswith(("dist", "bird"))}


def roadside_figures(finder: Finder, folder: Path, camera: Camera) -> dict[str, float]:
    """A track that is ever 30 pixels tall is extra if it is on no labelled vehicle, or on one that another is on."""
    rows = _rows(follow(finder, folder / "images", fps=ROADSIDE_FPS, lens=camera))
    pairs = list(_matched(rows, labels := _table(folder / "labels.csv")))
    counted = {view.detection.track for _, view in rows if view.box.height >= COUNTED_HEIGHT}
    vehicles, speeds, classes = defaultdict(Counter), defaultdict(list), defaultdict(set)
    for view, label in pairs:
        vehicles[view.detection.track][label["track"]] += 1
        classes[view.detection.track].add(view.detection.category)
        if label["speed_kmh"] and view.box.height >= COUNTED_HEIGHT and view.speed_kmh is not None:
            speeds[label["track"]].append((view.speed_kmh, float(label["speed_kmh"])))
    found = {vehicles[track].most_common(1)[0][0] for track in counted if vehicles[track]}
    parked, moving = (
        np.concatenate([both for both in speeds.values() if (np.median(both, axis=0)[1] < PARKED_KMH) == is_parked])
        for is_parked in (True, False)
    )
    return {
        "vehicles": len({label["track"] for label in labels if _box(label).height >= COUNTED_HEIGHT}),
        "found": len(found),
        "extra tracks": len(counted) - len(found),
        "tracks that change class": sum(len(names) > 1 for names in classes.values()),
        "rows with a speed": len(moving),
        "median speed error %": 100 * np.median(np.abs(moving[:, 0] / moving[:, 1] - 1)),
        "its bias %": 100 * np.median(moving[:, 0] / moving[:, 1] - 1),
        f"that error at {STATED_FPS} frames a second %": 100
        * np.median(np.abs(moving[:, 0] / moving[:, 1] * STATED_FPS / ROADSIDE_FPS - 1)),
        "parked, median km/h": np.median(parked[:, 0]),
        "parked, greatest km/h": parked[:, 0].max(),
    }


def cctv_figures(finder: Finder, folder: Path) -> dict[str, float]:
    """By the labelled boxes, and by every track that climbs or sinks by more than its own height."""
    rows, tracks = _rows(follow(finder, folder / "clip.avi")), defaultdict(list)
    labelled = [
        angle_error(view.azimuth, float(label["azimuth"]))
        for view, label in _matched(rows, _table(folder / "tracks.csv"))
    ]
    for _, view in rows:
        tracks[view.detection.track].append(view)
    moving = [
        angle_error([view.azimuth for view in views], 0 if sunk > 0 else 180)
        for views in tracks.values()
        if abs(sunk := views[-1].box.y2 - views[0].box.y2) > views[0].box.height
    ]
    return {
        "labelled rows": len(labelled),
        "of those, the wrong way %": 100 * np.mean(np.greater(labelled, 90)),
        "tracks": len(tracks),
        "moving tracks": len(moving),
        "their rows": sum(map(len, moving)),
        "of these, the wrong way %": 100 * np.mean(np.concatenate(moving) > 90),
    }


def _rows(frames: Iterable[list]) -> Rows:
    return [(point.frame, view) for frame in frames for point, view in frame]


def _matched(rows: Rows, labels: list[dict]) -> Iterator[tuple[Prediction, dict]]:
    by_frame = defaultdict(list)
    for label in labels:
        by_frame[int(label["frame"])].append(label)
    for frame, view in rows:
        if (shares := overlaps(view.box, list(map(_box, by_frame[frame]))).ravel()).max(initial=0) >= 0.5:
            yield view, by_frame[frame][shares.argmax()]


def _table(path: Path) -> list[dict]:
    return list(csv.DictReader(path.read_text().splitlines()))


def _box(label: dict) -> Box:
    return Box(*(float(label[name]) for name in Box._fields))


def _print(title: str, figures: dict[str, float]) -> None:
    print(title, *(f"  {name}: {round(value, 2):g}" for name, value in figures.items()), sep="\n", flush=True)


if __name__ == "__main__":
    run_command(traffic)
