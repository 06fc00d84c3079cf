"""Score models of exact objects, and results files, on a BOP dataset."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evaluation.bop_dataset import BopDataset, read_bop
from evaluation.bop_metrics import WIDTH, figures, score_results
from predict.detect import Finder
from predict.jobs.outcomes import Request, predict_requests, reported, view_of
from predict.predictor import Predictor
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.bop import BopResult, object_number, read_results
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Failure, Source
from viewpoint.geometry.frame import Detection
from viewpoint.running.terminal import log

HEADINGS = ("count", "median °", "within 15°", "MSSD", "MSPD", "their mean", "ADD(-S)", "ECE", "AUROC")
DIGITS = (0, 1, 1, 1, 1, 1, 1, 3, 2)


class BopScores(NamedTuple):
    figures: dict[str, dict[str, float | None]]  # by object, and then of all
    failures: int  # boxes that could not be predicted. They count as misses


def evaluate_bop(
    root: Path,
    predictors: Mapping[str, Predictor],
    files: Collection[Path] = (),
    split: str | None = None,
    classes: Collection[str] = (),
    detect: bool = False,
) -> dict[str, BopScores]:
    """Models answer for the labelled boxes of the visible parts, or `detect` their own.

    Only the objects that they all hold are scored.
    """
    dataset, results = read_bop(root, split), {str(path): read_results(path) for path in files}
    numbers = {int(name) if name.isdecimal() else object_number(name) for name in classes} or set(dataset.objects)
    for predictor in predictors.values():
        numbers &= set(_categories(predictor))
    if not (instances := [item for item in dataset.instances if item.object in numbers]):
        raise SvpError(f"{root}: none of its objects is chosen, and in every model under a name like obj_000001")
    if left_out := len(dataset.instances) - len(instances):
        log.info("%s: left out %d instances of other objects", root, left_out)
    dataset = replace(dataset, instances=instances)
    answer = _detect if detect else _predict
    results = {name: answer(predictor, dataset) for name, predictor in predictors.items()} | results
    width, scores = _width(dataset), {}
    for name, answers in results.items():
        scored = score_results(answers, dataset, width)
        groups = {f"obj_{n:06}": [row for row in scored if row.object == n] for n in dataset.objects} | {"all": scored}
        failures = len(instances) - len(answers) if name in predictors and not detect else 0
        scores[name] = BopScores({group: figures(rows) for group, rows in groups.items() if rows}, failures)
    return scores


def bop_to_json(dataset: str, scores: Mapping[str, BopScores]) -> str:
    results = {name: result._asdict() for name, result in scores.items()}
    return json.dumps({"dataset": dataset, "results": results}, indent=1, ensure_ascii=False)


def format_bop_table(scores: Mapping[str, BopScores]) -> str:
    lines = []
    for name, (groups, _) in scores.items():
        lines += [name] * (len(scores) > 1) + [" " * 10 + "".join(heading.rjust(12) for heading in HEADINGS)]
        for group, values in groups.items():
            cells = ("-" if x is None else f"{x:.{n}f}" for x, n in zip(values.values(), DIGITS, strict=True))
            lines.append(group.ljust(10) + "".join(cell.rjust(12) for cell in cells))
    return "\n".join(lines)


def _categories(predictor: Predictor) -> dict[int | None, str]:
    if predictor.model.description.estimator != "patches":
        raise SvpError(f"{predictor.model}: BOP's poses need exact objects, from `make renders ARGS=--exact`")
    return {object_number(category.name): category.name for category in predictor.pipeline.categories}


def _predict(predictor: Predictor, dataset: BopDataset) -> list[BopResult]:
    names, items = _categories(predictor), dataset.instances
    requests = [Request(Source.at(item.photo), Detection(item.box, names[item.object]), item.camera) for item in items]
    views = map(view_of, reported(predict_requests(predictor, requests), len(requests)))
    return [
        BopResult(item.scene, item.image, item.object, view.confidence, view.pose)
        for item, view in zip(items, views, strict=True)
        if view
    ]


def _detect(predictor: Predictor, dataset: BopDataset) -> list[BopResult]:
    photos = {item.photo: item for item in dataset.instances}
    requests = [Request(Source.at(photo), Detection(), item.camera) for photo, item in photos.items()]
    results = []
    for outcome in reported(Finder(predictor).stream(requests), None):
        if isinstance(outcome, Failure):
            raise SvpError(str(outcome))
        if (view := view_of(outcome)) and (number := object_number(view.category)) is not None:
            item = photos[outcome.source.path]
            results.append(BopResult(item.scene, item.image, number, view.confidence, view.pose))
    return results


def _width(dataset: BopDataset) -> int:
    """All the photos of a split are of one size."""
    for photo in dict.fromkeys(item.photo for item in dataset.instances):
        if not isinstance(frame := attempt(read_photo, photo), SvpError):
            return frame.size[0]
    log.warning("none of the photos can be read, so MSPD takes them to be %d pixels wide", WIDTH)
    return WIDTH
