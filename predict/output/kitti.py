"""KITTI labels: a file for each photo, or for each clip in the tracking format."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from predict.jobs.outcomes import Outcome, view_of
from predict.prediction import Status
from viewpoint.errors import SvpError
from viewpoint.formats.kitti import format_object
from viewpoint.running.atomic import sole_writer
from viewpoint.running.outputs import Outputs, named_after


def write_kitti(folder: Path, outcomes: Iterable[Outcome]) -> None:
    """KITTI has no place for a row that failed or holds no object, so those are left out."""
    with sole_writer(folder):
        outputs, sources = Outputs(folder), dict[Path, Path]()
        for source, group in groupby(outcomes, lambda outcome: outcome.source.path):
            target = folder / named_after(source, ".txt")
            earlier = target.read_text() if target in sources else ""
            if sources.setdefault(target, source) != source:
                raise SvpError(f"{sources[target]} and {source} would share {target}; give one folder at a time")
            with outputs.writing(target) as partial, partial.open("w") as file:
                file.write(earlier)
                file.writelines(map(_line, group))


def _line(outcome: Outcome) -> str:
    if not (view := view_of(outcome)) or view.status is Status.NO_OBJECT:
        return ""
    return format_object(view.detection, outcome.source.frame, view.azimuth, view.heading, view.confidence) + "\n"
