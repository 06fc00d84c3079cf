"""The model card's table of scores on each kind of camera and vehicle."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks import assets_argument
from evaluation.readers import Subset, read_dataset
from evaluation.scoring import evaluate
from predict import Prediction, Predictor
from predict.estimate.posterior import TOLERANCE
from predict.model import SHIPPED_MODEL
from viewpoint.formats.records import Annotation
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.commands import run_command

Choice = Callable[[Annotation], bool]


def four_wheels(least_height: int) -> Choice:
    return lambda label: label.detection.category in VEHICLE_CLASSES and label.detection.box.height >= least_height


def unoccluded(category: str) -> Choice:
    return lambda label: label.detection.category == category and Subset.VISIBLE.holds(label)


# Each row's folder of photos, and which of its labels count.
ROWS: dict[str, tuple[str, Choice]] = {
    name: (name, bool) for name in ("stanford", "kitti-occluded", "cctv", "overhead", "two-wheelers", "kitti-visible")
} | {
    "roadside": ("roadside", four_wheels(20)),
    "side-views": ("side-views", four_wheels(0)),
    **{name: ("pascal3d", unoccluded(name)) for name in ("bus", "bicycle", "motorbike")},
}


@click.command()
@assets_argument
@click.option("--model", type=Path, default=SHIPPED_MODEL)
@click.option("--only", type=click.Choice(ROWS), multiple=True)
def cameras(assets: Path, model: Path, only: tuple[str, ...]) -> None:
    predictor = Predictor.load(model)
    print("| photos | count | median | within 10° | within 30° | Acc π/6 | `ok` | of those, over 30° off | ECE |")
    for name in only or ROWS:
        dataset = read_dataset(assets / "photos" / ROWS[name][0])
        result = evaluate(predictor, replace(dataset, labels=list(filter(ROWS[name][1], dataset.labels))))
        scores, ok = result.scores, result.errors.confidence >= Prediction.LEAST_CONFIDENCE
        rotation = f"{scores.geodesic.within[TOLERANCE]:.0f}%" if scores.geodesic else ""
        print(
            f"| {name} | {scores.count} | {scores.azimuth.median:.1f}° | {scores.azimuth.within[10]:.1f}% "
            f"| {scores.azimuth.within[TOLERANCE]:.1f}% | {rotation} | {ok.mean():.0%} "
            f"| {np.mean(result.errors.azimuth[ok] > TOLERANCE):.1%} | {scores.calibration_error:.3f} |"
        )


if __name__ == "__main__":
    run_command(cameras)
