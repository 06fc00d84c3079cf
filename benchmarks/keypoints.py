"""The shipped model's keypoints: the paper's comparison on unseen CAD cars, real photos, and the time they add."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks import Assets
from benchmarks.unseen import held_out_renders, staged
from evaluation.keypoints import Marked, evaluate_keypoints, read_keypoint_labels, score_keypoints
from evaluation.table import format_keypoint_table
from predict import Predictor
from predict.belief import Belief
from predict.keypoints import locate, response_maps, viewpoint_prior
from predict.predictor import SHIPPED_MODEL
from viewpoint.formats.labels import Label
from viewpoint.geometry.vehicles import CAR_KEYPOINTS
from viewpoint.running.terminal import run_command

app = typer.Typer(add_completion=False)


@app.command()
def keypoints(assets: Assets, model: Annotated[Path, typer.Option()] = SHIPPED_MODEL) -> None:
    predictor, rng = Predictor.load(model), np.random.default_rng(0)
    description, methods = predictor.model.description, {}
    for number, (scene, picture) in enumerate(staged(held_out_renders(assets, "any", 120), assets, lambda _: 200, rng)):
        points = dict(zip(CAR_KEYPOINTS, scene.view.keypoints.tolist(), strict=True))
        if visible := {name: (x, y) for name, (x, y, shown) in points.items() if shown == 1}:
            truth = Marked(Label("", Path(str(number)), scene.view.box), visible)
            [(outputs, cut)] = predictor.encode([(picture, scene.view.box)])
            coarse, fine = response_maps(outputs)
            prior = viewpoint_prior(
                Belief.from_scores(outputs), predictor.labels, predictor.model.keypoints, len(fine[0])
            )
            choices = {
                "coarse": coarse,
                "fine": fine,
                "both": coarse + fine,
                "both with the prior": coarse + fine + prior,
            }
            for method, maps in choices.items():
                guesses = locate(maps, outputs["visible"], description.keypoints, description.crop.window(cut.box))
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
    run_command(app)
