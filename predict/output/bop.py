"""BOP's results file: a line for each pose."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from predict.jobs.outcomes import Outcome, view_of
from predict.model import Model
from viewpoint.errors import SvpError
from viewpoint.formats.bop import RESULT_FIELDS, BopResult, object_number
from viewpoint.running.outputs import Outputs


def write_bop(output: Path | None, model: Model, outcomes: Iterable[Outcome]) -> None:
    """To stdout if there is no file. It has no place for a row that failed, so those are left out."""
    for cad in model.description.cads:
        if not cad.spec.exact or object_number(cad.name) is None:
            raise SvpError(f"{model.path}: --format bop is for exact objects named like obj_000001, not {cad.name}")
    lines = (f"{line}\n" for part in ([",".join(RESULT_FIELDS)], _results(outcomes)) for line in part)
    if output is None:
        sys.stdout.writelines(lines)
        return
    with Outputs(output.parent).writing(output) as partial, partial.open("w") as file:
        file.writelines(lines)


def _results(outcomes: Iterable[Outcome]) -> Iterator[BopResult]:
    for outcome in outcomes:
        if view := view_of(outcome):
            path = outcome.source.path.absolute()
            if not (path.stem.isdecimal() and (scene := path.parent.parent.name).isdecimal()):
                raise SvpError(f"{outcome.source.name}: --format bop needs photos named like 000002/rgb/000003.png")
            yield BopResult(int(scene), int(path.stem), object_number(view.match.cad) or 0, view.confidence, view.pose)
