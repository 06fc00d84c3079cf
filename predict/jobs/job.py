"""What `python -m predict` does: from inputs to outcomes, and from those to rows and drawings.

Modules that only some options need are imported where they are needed, as a cold start is mostly imports.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from predict.jobs.outcomes import Outcome, Request, predict_requests, reported, status_of, view_of
from predict.output.records import Extras
from predict.output.rows import Format, write_rows
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.records import Failure
from viewpoint.running.terminal import log

Requests = Iterable[Request | Failure]
# No crop of a vehicle but a lorry's or a coach's side is wider than this many times its height.
WIDEST_CROP = 3.2


@dataclass(frozen=True)
class DetectorSettings:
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
    detecting: DetectorSettings | None = None
    draw: Path | None = None
    remedy: str = "--detect, or give --boxes"  # for someone who passes a whole scene as a crop
    resuming: bool = False
    tally: Counter[Status] = field(default_factory=Counter)

    def write(self, requests: Requests, form: Format, output: Path | None, settings: dict[str, Any]) -> None:
        """To stdout, or to `output`, which is carried on if an earlier run had the same `settings`."""
        if form is Format.KITTI:
            from predict.output.kitti import write_kitti

            assert output
            write_kitti(output, self.outcomes(requests))
        elif form is Format.COCO:
            from predict.output.coco import write_coco

            write_coco(sys.stdout, self.outcomes(requests), self.extras.keypoints)
        elif output:
            from predict.output.resuming import RowFile

            rows = RowFile(output, form, grouped=self.detecting is not None and not self.detecting.main)
            with rows.appending(settings) as stream:
                self.resuming = stream.tell() > 0
                write_rows(form, stream, self.outcomes(rows.pending(requests)), self.extras, header=not self.resuming)
            log.info(f"{output}: {self.tally.total():,} new rows; {rows.done:,} inputs were there already")
            self.tally[Status.ERROR] += rows.failures
        else:  # on a terminal the rows themselves show progress
            write_rows(form, sys.stdout, self.outcomes(requests, not sys.stdout.isatty()), self.extras)

    def outcomes(self, requests: Requests, show_progress: bool = True) -> Iterator[Outcome]:
        if self.detecting:
            outcomes = reported(self._found(requests, self.detecting), None, show_progress)
        else:
            outcomes = predict_requests(
                self.predictor, requests, self.extras.top, bool(self.extras.keypoints), show_progress
            )
        if self.draw and not self.extras.video:
            from predict.draw.folder import drawing_to

            outcomes = drawing_to(self.draw, self.predictor.model, outcomes, adding=self.resuming)
        return self._counted(outcomes)

    def raise_failures(self) -> None:
        if failures := self.tally[Status.ERROR]:
            raise SvpError(f"{failures}{'' if self.resuming else f' of {self.tally.total()}'} could not be predicted")

    def _found(self, requests: Requests, detecting: DetectorSettings) -> Iterator[Outcome]:
        from predict.detect import Finder
        from predict.detect.checkpoints import load_detr

        detector = load_detr(detecting.detector, detecting.classes, detecting.least_score, detecting.fine)
        finder = Finder(self.predictor, detector, detecting.main, self.extras.top, bool(self.extras.keypoints))
        if not self.extras.video:
            return finder.stream(requests)
        from predict.video.following import follow_clips

        return follow_clips(finder, requests, detecting.stride, detecting.fps, self.draw)

    def _counted(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        scenes: list[str] = []
        for outcome in outcomes:
            self.tally[status_of(outcome)] += 1
            if not (scenes or self.detecting or outcome.source.place) and _may_be_a_scene(view_of(outcome)):
                scenes.append(outcome.source.name)
            yield outcome
        for image in scenes:
            log.info("%s may not be a crop of one object. For whole photos, add %s", image, self.remedy)


def _may_be_a_scene(view: Prediction | None) -> bool:
    if view is None:
        return False
    return view.presence < 0.9 or view.status is not Status.OK or view.box.width > WIDEST_CROP * view.box.height
