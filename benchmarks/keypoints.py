"""The shipped model's keypoints: the paper's comparison on unseen CAD cars, real photos, and the time they add."""

import time
from pathlib import Path

import click
import numpy as np

from benchmarks import assets_argument
from benchmarks.unseen import held_out_renders, staged
from evaluation.keypoints import KeypointLabel, evaluate_keypoints, read_keypoint_labels, score_keypoints
from evaluation.table import format_keypoint_table
from predict import Predictor
from predict.estimate.keypoints import locate, response_maps, viewpoint_prior
from predict.model import SHIPPED_MODEL
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.vehicles import CAR_KEYPOINTS
from viewpoint.running.commands import run_command


@click.command()
@assets_argument
@click.option("--model", type=Path, default=SHIPPED_MODEL)
def keypoints(assets: Path, model: Path) -> None:
    predictor, rng = Predictor.load(model), np.random.default_rng(0)
    pipeline, names, methods = predictor.pipeline, predictor.model.description.keypoints, {}
    for number, (scene, picture) in enumerate(staged(held_out_renders(assets, "any", 120), assets, lambda _: 200, rng)):
        points = dict(zip(CAR_KEYPOINTS, scene.view.keypoints.tolist(), strict=True))
        if visible := {name: (x, y) for name, (x, y, shown) in points.items() if shown == 1}:
            truth = KeypointLabel(Annotation(Source.at(Path(str(number))), Detection(scene.view.box)), visible)
            roi = pipeline.crop(read_photo(picture), truth.label.detection)
            [outputs] = pipeline.encoder([roi.pixels], [roi.aspect])
            [(posterior, _)] = pipeline.estimate([outputs], pipeline.categories.of(""))
            coarse, fine = response_maps(outputs)
            prior = viewpoint_prior(posterior, predictor.model.labels, predictor.model.keypoints, len(fine[0]))
            choices = {
                "coarse": coarse,
                "fine": fine,
                "both": coarse + fine,
                "both with the prior": coarse + fine + prior,
            }
            for method, maps in choices.items():
                guesses = dict(zip(names, locate(maps, outputs["visible"], roi.to_frame), strict=True))
                methods.setdefault(method, []).append((truth, guesses))
    print(format_keypoint_table({method: score_keypoints(pairs)["mean"] for method, pairs in methods.items()}))

    marked = read_keypoint_labels(Path(__file__).with_name("stanford_keypoints.json"), assets / "photos/stanford")
    print(format_keypoint_table(evaluate_keypoints(predictor, marked)[0]))

    times = {False: [], True: []}
    for wanted in (False, True) * 200:
        start = time.perf_counter()
        predictor.predict(picture, keypoints=wanted)
        times[wanted].append(1000 * (time.perf_counter() - start))
    print(f"a prediction: {np.median(times[False]):.1f} ms, and {np.median(times[True]):.1f} ms with keypoints")


if __name__ == "__main__":
    run_command(keypoints)
