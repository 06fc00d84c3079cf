"""The table of detectors in docs/model-card.md."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks import assets_argument
from evaluation.detection import FALSE, Ranking
from evaluation.guesses import Guess
from evaluation.metrics import average_precision
from evaluation.readers import Subset, read_dataset
from predict.detect.choice import Detector, load_detector
from predict.detect.finder import read_whole
from predict.model import SHIPPED_MODEL, Model
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.commands import run_command

LOWEST_SCORE = 0.05
MODERATE_HEIGHT, ROADSIDE_HEIGHT = 25, 27


@click.command()
@assets_argument
@click.option("--detector", "names", multiple=True, default=["shipped", "detr"])
def detectors(assets: Path, names: Sequence[str]) -> None:
    photos, opened = assets / "photos", Model(SHIPPED_MODEL)
    for name in names:
        precision, seconds = kitti_precision(load_detector(opened, name, VEHICLE_CLASSES, LOWEST_SCORE), photos)
        print(f"{name}: AP {precision:.1f} on KITTI's moderate cars, in {1000 * seconds:.0f} ms of one core a frame")
        detector = load_detector(opened, name)
        for title, labels in (("roadside", roadside_labels(photos)), ("overhead", overhead_labels(photos))):
            print(f"{name}: finds {recall(detector, labels):.1%} of {title}'s {len(labels)} vehicles")
        empty = unseen_empty_photos(photos)
        wrong = {guess.source for guess in guesses(detector, empty)}
        print(f"{name}: finds a vehicle in {len(wrong)} of {len(empty)} photos without one")


def kitti_precision(detector: Detector, photos: Path, step: int = 1) -> tuple[float, float]:
    """AP at 0.5, and the processor's seconds a frame. As in KITTI, boxes too small to be moderate do not count."""
    dataset = read_dataset(photos / "kitti-3d", subset=Subset.ALL)
    paths, moderate = dataset.photos[::step], set(_moderate_boxes(photos / "kitti-3d"))
    labels = [
        one
        for one in dataset.labels
        if one.source.path in paths and (one.source.path.stem, one.detection.box) in moderate
    ]
    frames = [read_whole(path, None) for path in paths]
    detector(frames[0], 1)
    start = time.process_time()
    found = [detector(frame, 1) for frame in frames]
    seconds = (time.process_time() - start) / len(frames)
    tall = [
        _guess(path, one)
        for path, detections in zip(paths, found, strict=True)
        for one in detections
        if one.box.height >= MODERATE_HEIGHT
    ]
    ignored = [one for one in dataset.labels + dataset.ignored if one not in labels]
    hits = Ranking.of(tall, labels, ignored).objects != FALSE
    return average_precision(hits.cumsum() / np.arange(1, len(hits) + 1), hits, len(labels)), seconds


def recall(detector: Detector, labels: Sequence[Annotation]) -> float:
    """At the default score, with an overlap of 0.5, whatever the class."""
    found = guesses(detector, list(dict.fromkeys(label.source.path for label in labels)))
    return np.count_nonzero(Ranking.of(found, labels).objects != FALSE) / len(labels)


def guesses(detector: Detector, paths: Sequence[Path]) -> list[Guess]:
    return [_guess(path, one) for path in paths for one in detector(read_whole(path, None), 1)]


def roadside_labels(photos: Path) -> list[Annotation]:
    return [one for one in read_dataset(photos / "roadside").labels if one.detection.box.height >= ROADSIDE_HEIGHT]


def overhead_labels(photos: Path) -> list[Annotation]:
    """The upright boxes round DOTA's turned ones."""
    corners = np.loadtxt(photos / "overhead/whole.txt", skiprows=2, usecols=range(8)).reshape(-1, 4, 2)
    boxes = np.c_[corners.min(axis=1), corners.max(axis=1)].tolist()
    return [Annotation(Source.at(photos / "overhead/whole.jpg"), Detection(Box(*box))) for box in boxes]


def unseen_empty_photos(photos: Path) -> list[Path]:
    """The recipe takes every other one as a background."""
    return sorted((photos / "no-vehicle").glob("*.jpg"))[1::2]


def _moderate_boxes(folder: Path) -> Iterator[tuple[str, Box]]:
    for path in folder.glob("label_2/*.txt"):
        for kind, truncated, occluded, _, *edges in (line.split()[:8] for line in path.read_text().splitlines()):
            box = Box(*map(float, edges))
            if kind == "Car" and float(truncated) <= 0.3 and int(occluded) <= 1 and box.height >= MODERATE_HEIGHT:
                yield path.stem, box


def _guess(path: Path, detection: Detection) -> Guess:
    return Guess(Source.at(path), replace(detection, category=""), Viewpoint(0))


if __name__ == "__main__":
    run_command(detectors)
