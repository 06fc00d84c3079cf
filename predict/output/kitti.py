"""KITTI labels: a file for each photo, or for each clip in the tracking format."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from predict.batch import Outcome
from predict.inputs.clips import source_name
from predict.prediction import Prediction, Status
from viewpoint.errors import SvpError
from viewpoint.formats.kitti import format_object
from viewpoint.running.atomic import atomic_path, sole_writer

# Names the files that we wrote. No other, such as the ground truth, is ever replaced.
OURS = ".written-by-svp"


def write_kitti(folder: Path, outcomes: Iterable[Outcome]) -> None:
    """KITTI has no place for a row that failed or holds no object, so those are left out."""
    with sole_writer(folder), (folder / OURS).open("a+", errors="surrogateescape", buffering=1) as ours:
        ours.seek(0)
        earlier, sources = set(ours.read().splitlines()), dict[Path, Path]()
        for source, group in groupby(outcomes, lambda outcome: outcome[0].path):
            target = folder / f"{source_name(source)}.txt"
            if (again := target in sources) and sources[target] != source:
                raise SvpError(f"{sources[target]} and {source} would share {target}; give one folder at a time")
            if not again and target.name not in earlier:
                if target.exists():
                    raise SvpError(f"{target}: SVP did not write it, and will not replace it; name another folder")
                print(target.name, file=ours)
            sources[target] = source
            with atomic_path(target) as partial, partial.open("w") as file:
                file.write(target.read_text() if again else "")
                for label, view in group:
                    if isinstance(view, Prediction) and view.status is not Status.NO_OBJECT:
                        score = view.confidence if label.score is None else label.score
                        print(format_object(label, view.box, view.azimuth, view.heading, score), file=file)
