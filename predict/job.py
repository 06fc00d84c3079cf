"""What `python -m predict` does: from inputs to outcomes, and from those to rows and drawings.

Modules that only some options need are imported where they are needed, as a cold start is mostly imports.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from predict.batch import Outcome, predict_labels, reported, status_of
from predict.output.records import Extras
from predict.output.rows import Format, write_rows
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label
from viewpoint.running.terminal import log

# No crop of a vehicle but a lorry's or a coach's side is wider than this many times its height.
WIDEST_CROP = 3.2


@dataclass(frozen=True)
class Finding:
    """How objects are found in whole photos or video."""

    detector: str | None = None
    classes: Sequence[str] = ()
    least_score: float | None = None
    fine: bool = False
    main: bool = False
    stride: int = 1
    fps: float = 10.0  # of a folder of frames


@dataclass
class Job:
    predictor: Predictor
    extras: Extras
    finding: Finding | None = None
    draw: Path | None = None
    remedy: str = "--detect, or give --boxes"  # for someone who passes a whole scene as a crop
    resuming: bool = False  # then earlier drawings belong to the rows that are kept
    tally: Counter[Status] = field(default_factory=Counter)

    def write(self, labels: Iterable[Label], form: Format, output: Path | None, settings: dict[str, Any]) -> None:
        """To stdout, or to `output`, which is carried on if an earlier run had the same `settings`."""
        if form is Format.KITTI:
            from predict.output.kitti import write_kitti

            assert output
            write_kitti(output, self.outcomes(labels))
        elif form is Format.COCO:
            from predict.output.coco import write_coco

            category = self.predictor.model.description.categories[self.predictor.category]
            write_coco(sys.stdout, self.outcomes(labels), category, self.extras.keypoints)
        elif output:
            from predict.output.resuming import RowFile

            rows = RowFile(output, form, grouped=self.finding is not None and not self.finding.main)
            with rows.appending(settings) as stream:
                self.resuming = stream.tell() > 0
                write_rows(form, stream, self.outcomes(rows.pending(labels)), self.extras, header=not self.resuming)
            log.info(f"{output}: {self.tally.total():,} new rows; {rows.done:,} inputs were there already")
            self.tally[Status.ERROR] += rows.failures
        else:  # on a terminal the rows themselves show progress
            write_rows(form, sys.stdout, self.outcomes(labels, not sys.stdout.isatty()), self.extras)

    def outcomes(self, labels: Iterable[Label], show_progress: bool = True) -> Iterator[Outcome]:
        if self.finding:
            outcomes = reported(self._found(labels, self.finding), None, show_progress)
        else:
            outcomes = predict_labels(
                self.predictor, labels, self.extras.top, bool(self.extras.keypoints), show_progress
            )
        if self.draw and not self.extras.video:
            from predict.draw.folder import drawing_to

            outcomes = drawing_to(self.draw, self.predictor.model, outcomes, replacing=not self.resuming)
        return self._counted(outcomes)

    def raise_failures(self) -> None:
        if failures := self.tally[Status.ERROR]:
            raise SvpError(f"{failures}{'' if self.resuming else f' of {self.tally.total()}'} could not be predicted")

    def _found(self, labels: Iterable[Label], finding: Finding) -> Iterator[Outcome]:
        from predict.detect import Detector, Finder

        detector = Detector.load(finding.detector, finding.classes, finding.least_score, finding.fine)
        finder = Finder(self.predictor, detector, finding.main, self.extras.top, bool(self.extras.keypoints))
        if not self.extras.video:
            return finder.stream(labels)
        from predict.video import follow_clips

        return follow_clips(finder, labels, finding.stride, finding.fps, self.draw, replacing=not self.resuming)

    def _counted(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        scenes: list[str] = []
        for label, view in outcomes:
            self.tally[status_of(view)] += 1
            if not scenes and label.box is None and isinstance(view, Prediction) and _may_be_a_scene(view):
                scenes.append(label.image)
            yield label, view
        for image in scenes:
            log.info("%s may not be a crop of one object. For whole photos, add %s", image, self.remedy)


def _may_be_a_scene(view: Prediction) -> bool:
    return view.presence < 0.9 or view.status is not Status.OK or view.box.width > WIDEST_CROP * view.box.height
