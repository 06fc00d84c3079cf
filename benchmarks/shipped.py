"""The shipped model's figures in docs/model-card.md."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from PIL import Image

from benchmarks import DATASETS, assets_argument
from benchmarks.unseen import held_out_renders, staged
from evaluation.metrics import score
from evaluation.readers import read_dataset
from evaluation.scoring import evaluate
from evaluation.studies.damage import moved_box
from evaluation.table import format_table
from features.synthesis.framing import close_up_box
from predict import Box, Predictor
from predict.model import SHIPPED_MODEL
from predict.predictor import Query
from viewpoint.formats.records import Annotation
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.frame import Detection
from viewpoint.running.commands import run_command


@click.command()
@assets_argument
@click.option("--model", type=Path, default=SHIPPED_MODEL)
def shipped(assets: Path, model: Path) -> None:
    predictor, photos, rng = Predictor.load(model), assets / "photos", np.random.default_rng(0)
    rows, nearest = {}, Predictor.load(model, refine=False)
    for name in DATASETS:
        dataset = read_dataset(photos / name)
        result = evaluate(predictor, dataset)
        rows[name], rows[f"{name}, 1-NN"] = result.scores, evaluate(nearest, dataset).scores
        moved = [
            replace(label, detection=Detection(moved_box(label.detection.box, 10, rng))) for label in dataset.labels
        ]
        rows[f"{name}, moved boxes"] = evaluate(predictor, replace(dataset, labels=moved)).scores
        print(f"{name}: {np.mean(result.errors.confidence > 0.5):.1%} have a confidence over 0.5")
    rows["pole camera"] = _pole_camera(predictor, assets, rng)
    print(format_table(rows))
    empties = {
        "stock photos": [(path, None) for path in sorted((photos / "no-vehicle").glob("*.jpg"))[1::2]],
        "empty street": list(_street_patches(photos / "kitti-frames", rng)),
        "close-ups": list(_close_ups(assets, rng)),
    }
    for name, queries in empties.items():
        rejected = [view.confidence < 0.5 for view in predictor.stream(queries)]
        print(f"{name}: {np.mean(rejected):.1%} of {len(rejected)} have a confidence under 0.5")
    for expand in (False, True):
        error = _tilt_error(predictor, read_dataset(photos / "stanford").labels[::8], expand, rng)
        print(f"turned photos, {'with a larger' if expand else 'in the same'} frame: median tilt error {error:.2f}°")


def _tilt_error(predictor: Predictor, labels: Sequence[Annotation], expand: bool, rng: np.random.Generator) -> float:
    turns, pictures = rng.uniform(-20, 20, len(labels)), [Image.open(label.source.path) for label in labels]
    turned = [photo.rotate(turn, Image.Resampling.BICUBIC, expand) for photo, turn in zip(pictures, turns, strict=True)]
    before, after = (np.array([view.tilt for view in predictor.predict_batch(batch)]) for batch in (pictures, turned))
    return float(np.median(angle_error(after - before, turns)))


def _street_patches(folder: Path, rng: np.random.Generator) -> Iterator[Query]:
    """Car-sized boxes about the horizon that touch nothing labelled, 30 a frame."""
    for path in sorted((folder / "image_2").iterdir()):
        taken = np.loadtxt(folder / "label_2" / f"{path.stem}.txt", usecols=(4, 5, 6, 7), ndmin=2)
        heights = rng.uniform(30, 140, 2000)
        sizes = np.c_[heights * rng.uniform(1.1, 2.6, 2000), heights]
        corners = np.c_[rng.uniform(0, Image.open(path).width - sizes[:, 0]), rng.uniform(150, 200, 2000)]
        boxes = np.c_[corners, corners + sizes]
        touching = ((boxes[:, None, :2] < taken[:, 2:]) & (boxes[:, None, 2:] > taken[:, :2])).all(axis=2).any(axis=1)
        yield from ((path, box) for box in boxes[~touching][:30])


def _close_ups(assets: Path, rng: np.random.Generator) -> Iterator[Query]:
    renders = held_out_renders(assets, "close-ups", 16, size=(768, 528), elevations=(0, 25))
    for scene, picture in staged(renders, assets, lambda view: 760, rng):
        yield picture.crop(close_up_box(scene, rng)), None


def _pole_camera(predictor: Predictor, assets: Path, rng: np.random.Generator):
    def longest_side(box: Box) -> float:
        return rng.uniform(40, 100) * max(box.width / box.height, 1)

    renders = held_out_renders(assets, "pole", 60, elevations=(25, 70))
    scenes, pictures = zip(*staged(renders, assets, longest_side, rng), strict=True)
    views = predictor.predict_batch(pictures, [scene.view.box for scene in scenes])
    truth = [(scene.view.azimuth, scene.view.elevation) for scene in scenes]
    return score([(view.azimuth, view.elevation) for view in views], truth, [view.confidence for view in views])


if __name__ == "__main__":
    run_command(shipped)
