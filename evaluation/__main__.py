"""python -m evaluation"""

from collections.abc import Sequence
from pathlib import Path

import click

from evaluation.bop import bop_to_json, evaluate_bop, format_bop_table
from evaluation.bop_dataset import find_models
from evaluation.keypoints import evaluate_keypoints, read_keypoint_labels
from evaluation.metres import metre_figures
from evaluation.readers import Subset, read_dataset
from evaluation.scoring import evaluate, evaluate_file
from evaluation.table import format_figures, format_keypoint_table, format_table, to_json
from predict.jobs.options import category_option, device_option, parse_classes, refine_option
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.running.commands import OneOf, run_command
from viewpoint.running.terminal import log


@click.command()
@click.argument("dataset", type=Path, help="A labels.csv or its folder; KITTI, PASCAL3D+, EPFL or BOP; COCO keypoints.")
@click.option("--model", type=Path, multiple=True, help="A model file, or 'shipped'. Repeat it to compare.")
@click.option("--predictions", type=Path, multiple=True, help="Score this file of answers. Repeat it.")
@click.option("--detect", is_flag=True, help="Find the objects too, and add AVP.")
@click.option("--split", show_default="val; all; test", help="Of PASCAL3D+, EPFL cars or BOP.")
@click.option("--subset", type=OneOf(Subset), show_default="visible for KITTI, else all")
@click.option("--classes", default="", show_default="car; all in CSV", help="Which to score, as in car,van.")
@click.option("--full", is_flag=True, help="Print every figure, with its interval.")
@click.option("--json", "as_json", is_flag=True, help="Print those as JSON.")
@click.option("--report", type=Path, help="Write report.html and report.json to this folder.")
@click.option("--images", type=Path, show_default="beside it", help="A COCO file's photos.")
@category_option
@refine_option
@device_option
def evaluation(
    dataset: Path,
    model: Sequence[Path],
    predictions: Sequence[Path],
    detect: bool,
    split: str | None,
    subset: Subset | None,
    classes: str,
    full: bool,
    as_json: bool,
    report: Path | None,
    images: Path | None,
    category: str | None,
    refine: bool | None,
    device: str,
) -> None:
    """Score models, or another tool's answers, on labelled photos."""
    models: list[Path | None] = [*model] if model else [] if predictions else [None]
    if dataset.suffix.lower() == ".json":
        if len(models) != 1 or predictions or detect or report or as_json:
            raise click.UsageError("keypoints are scored for one model, as a table")
        predictor = Predictor.load(models[0], refine, category, device)
        scores, failures = evaluate_keypoints(predictor, read_keypoint_labels(dataset, images))
        print(format_keypoint_table(scores))
        return _raise_failures(dataset, failures)
    if images:
        raise click.UsageError("--images is for COCO files; the paths in a labels.csv are relative to it")
    if find_models(dataset):
        if subset or full or report or category:
            raise click.UsageError("--subset, --full, --report and --category do not go with a BOP folder")
        loaded = {str(path or "SVP"): Predictor.load(path, refine, device=device) for path in models}
        poses = evaluate_bop(dataset, loaded, predictions, split, parse_classes(classes), detect)
        print(bop_to_json(dataset.resolve().name, poses) if as_json else format_bop_table(poses))
        if missed := max(result.failures for result in poses.values()):
            raise SvpError(f"{dataset}: {missed} boxes could not be predicted, and count as misses")
        return None
    if report:
        from evaluation.report import check_folder, write_report  # first, so that no long run ends in their errors

        check_folder(report)
    labelled = read_dataset(dataset, split, subset, parse_classes(classes))
    predictors = {str(path or "SVP"): Predictor.load(path, refine, category, device) for path in models}
    results = {str(path): evaluate_file(path, labelled) for path in predictions or ()}
    results = {name: evaluate(predictor, labelled, detect) for name, predictor in predictors.items()} | results
    if as_json:
        print(to_json(labelled.name, results))
    elif full or any(result.ranked for result in results.values()):
        print(format_figures(results))
    else:
        print(
            format_table(
                {name if len(results) > 1 else labelled.name: result.scores for name, result in results.items()}
            )
        )
        for name, result in results.items():
            if figures := metre_figures(result.metres):
                print(f"{name}: " + "; ".join(f"{figure}: {value:.1f}" for figure, value in figures.items()))
        log.info("--full adds MedErr, Acc π/6, the binned figures, error modes and intervals")
    for name in (name for name, result in results.items() if result.seems_mirrored):
        log.warning("%s would fit far better mirrored: do its azimuths and the labels' run the same way?", name)
    if report:
        log.info(
            "See %s",
            write_report(
                report, labelled.name, results, {name: predictor.model for name, predictor in predictors.items()}
            ),
        )
    return _raise_failures(dataset, max(result.failures for result in results.values()))


def _raise_failures(dataset: Path, failures: int) -> None:
    if failures:
        raise SvpError(f"{dataset}: {failures} rows could not be predicted, and are left out of the scores")


def main() -> None:
    run_command(evaluation, extra="evaluation")


if __name__ == "__main__":
    main()
