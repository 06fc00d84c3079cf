"""The figures of docs/model-card.md on KITTI's whole frames and on smoothing."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from PIL import Image

from benchmarks import WORK, assets_argument, fresh
from benchmarks.staging import POLE, pole_scenes, turning_clip
from benchmarks.unseen import HELD_OUT
from evaluation.detection import FALSE, Ranking
from evaluation.guesses import Guess, guess_of
from evaluation.readers import Dataset, Subset, read_dataset
from evaluation.scoring import evaluate
from predict import Predictor
from predict.detect import Finder
from predict.jobs.outcomes import Request, Result
from predict.model import SHIPPED_MODEL
from predict.video import follow
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint
from viewpoint.running.commands import run_command


@click.command()
@assets_argument
def whole_photos(assets: Path) -> None:
    finder, sequence = Finder(Predictor.load(SHIPPED_MODEL)), assets / "photos/kitti-sequence"
    for folder in (assets / "photos/kitti-frames", sequence):
        errors, cars = tall_cars_found(finder, read_dataset(folder))
        print(f"{folder.name}: {np.sum(errors <= 30)} of {cars} found and within 30°, median {np.median(errors):.1f}°")
    every = read_dataset(assets / "photos/kitti-frames", subset=Subset.ALL)
    figures = evaluate(finder.predictor, every, detect=True).figures
    print({name: round(value, 1) for name, value in figures.items() if name.startswith(("AP", "AVP"))})

    frames = sorted((sequence / "image_02/0001").iterdir())
    _compare(
        "kitti-sequence",
        smoothing_errors(follow(finder, frames[0].parent), frames, read_dataset(sequence, subset=Subset.ALL).labels),
    )
    cars, clips = [assets / f"cad/cars/{name}.blend" for name in HELD_OUT[:3]], []
    for seed, car in enumerate(cars):
        folder, truth = fresh("clip"), []
        for number, (picture, box, azimuth) in enumerate(turning_clip(car, WORK / f"turning-{seed}", seed)):
            Image.fromarray(picture).save(path := folder / f"{number}.png")
            truth.append(Annotation(Source.at(path), Detection(box), Viewpoint(azimuth)))
        clips.append(smoothing_errors(follow(finder, folder), [label.source.path for label in truth], truth))
    _compare("turning cars", np.concatenate(clips))

    errors = []
    for picture, box, heading in (
        scene for n, car in enumerate(cars) for scene in pole_scenes(car, WORK / f"pole-{n}")
    ):
        views = (finder.predictor.predict(picture, box, lens=camera) for camera in (POLE, replace(POLE, pitch=0)))
        errors.append([angle_error(view.heading, heading) for view in views])
    for name, turns in zip(("with its pitch", "taken as level"), np.transpose(errors), strict=True):
        print(
            f"pole camera {name}: median {np.median(turns):.1f}°, {np.mean(turns <= 10):.1%} of {len(turns)} within 10°"
        )


def tall_cars_found(finder: Finder, dataset: Dataset) -> tuple[np.ndarray, int]:
    """The azimuth errors of the cars of 40 pixels or taller that are found, and how many such cars there are."""
    cars = [label for label in dataset.labels if label.detection.box.height >= 40]
    photos = (Request(Source.at(path)) for path in dict.fromkeys(label.source.path for label in cars))
    found = list(filter(None, map(guess_of, finder.stream(photos))))
    return np.array([angle_error(found[row].viewpoint.azimuth, true) for row, true in _matches(found, cars)]), len(cars)


def smoothing_errors(frames: Iterable[list], paths: list[Path], truth: list[Annotation]) -> np.ndarray:
    """For each labelled box that is found, the error before smoothing and after."""
    seen = [pair for frame in frames for pair in frame]
    found = [guess_of(Result(Source.at(paths[point.frame]), view)) for point, view in seen]
    return np.array([angle_error([part.azimuth for part in seen[row]], true) for row, true in _matches(found, truth)])


def _matches(found: list[Guess], truth: list[Annotation]) -> list[tuple[int, float]]:
    """Each guess that claims an object, and that object's azimuth."""
    ranking = Ranking.of(found, truth)
    pairs = zip(ranking.detections, ranking.objects, strict=True)
    return [(row, truth[car].viewpoint.azimuth) for row, car in pairs if car != FALSE]


def _compare(name: str, errors: np.ndarray) -> None:
    wrong, median = (errors > 30).sum(axis=0), np.median(errors, axis=0).round(2)
    print(f"{name}, {len(errors)} boxes, before and after smoothing: over 30° {wrong}, median {median}")


if __name__ == "__main__":
    run_command(whole_photos)
