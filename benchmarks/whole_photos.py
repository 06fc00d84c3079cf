"""The figures of docs/whole-photos.md and docs/video.md."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from benchmarks import WORK, Assets, fresh
from benchmarks.staging import POLE, pole_scenes, turning_clip
from benchmarks.unseen import HELD_OUT
from evaluation.detection import FALSE, Ranking
from evaluation.guesses import guesses_from
from evaluation.readers import Dataset, Subset, read_dataset
from evaluation.scoring import evaluate
from predict import Predictor
from predict.batch import Outcome
from predict.detect import Finder
from predict.predictor import SHIPPED_MODEL
from predict.video import follow
from viewpoint.formats.labels import Label
from viewpoint.geometry.angles import angle_error
from viewpoint.running.terminal import run_command

app = typer.Typer(add_completion=False)


@app.command()
def whole_photos(assets: Assets) -> None:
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
            truth.append(Label(path.name, path, box, azimuth))
        clips.append(smoothing_errors(follow(finder, folder), [label.path for label in truth], truth))
    _compare("turning cars", np.concatenate(clips))

    errors = []
    for picture, box, heading in (own for n, car in enumerate(cars) for own in pole_scenes(car, WORK / f"pole-{n}")):
        views = (finder.predictor.predict(picture, box, lens=own) for own in (POLE, replace(POLE, pitch=0)))
        errors.append([angle_error(view.heading, heading) for view in views])
    for name, own in zip(("with its pitch", "taken as level"), np.transpose(errors), strict=True):
        print(f"pole camera {name}: median {np.median(own):.1f}°, {np.mean(own <= 10):.1%} of {len(own)} within 10°")


def tall_cars_found(finder: Finder, dataset: Dataset) -> tuple[np.ndarray, int]:
    """The azimuth errors of the cars of 40 pixels or taller that are found, and how many such cars there are."""
    cars = [label for label in dataset.labels if label.box.height >= 40]
    photos = (Label(str(path), path) for path in dict.fromkeys(label.path for label in cars))
    found = [guess.label for guess in guesses_from(finder.stream(photos))]
    return np.array([angle_error(found[row].azimuth, cars[car].azimuth) for row, car in _matches(found, cars)]), len(
        cars
    )


def smoothing_errors(frames: Iterable[list[Outcome]], paths: list[Path], truth: list[Label]) -> np.ndarray:
    """For each labelled box that is found, the error before smoothing and after."""
    seen = [(replace(label, path=paths[label.frame]), view) for frame in frames for label, view in frame]
    matches = _matches([label for label, _ in seen], truth)
    return np.array([angle_error([own.azimuth for own in seen[row]], truth[car].azimuth) for row, car in matches])


def _matches(found: list[Label], truth: list[Label]) -> list[tuple[int, int]]:
    ranking = Ranking.of(found, truth)
    return [(row, car) for row, car in zip(ranking.detections, ranking.objects, strict=True) if car != FALSE]


def _compare(name: str, errors: np.ndarray) -> None:
    wrong, median = (errors > 30).sum(axis=0), np.median(errors, axis=0).round(2)
    print(f"{name}, {len(errors)} boxes, before and after smoothing: over 30° {wrong}, median {median}")


if __name__ == "__main__":
    run_command(app)
