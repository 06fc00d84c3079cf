"""What `python -m predict` does: from inputs to outcomes, and from those to rows and drawings.

Modules that only some options need are imported where they are needed, as a cold start is mostly imports.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from predict.jobs.outcomes import Outcome, Request, predict_requests, reported, status_of, view_of
from predict.output.records import Extras
from predict.output.rows import Format, write_rows
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.photo import is_picture
from viewpoint.formats.records import Failure
from viewpoint.running.terminal import log

if TYPE_CHECKING:
    from predict.detect import Finder
    from viewpoint.formats.box_files import BoxFiles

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
    detecting: bool = False  # in photos; clips are always searched
    settings: DetectorSettings = field(default_factory=DetectorSettings)
    draw: Path | None = None
    remedy: str = "--detect, or give --boxes"  # for someone who passes a whole scene as a crop
    tally: Counter[Status] = field(default_factory=Counter)

    def write(
        self,
        requests: Requests,
        form: Format,
        output: Path | None,
        settings: dict[str, Any],
        given: "BoxFiles | None" = None,
    ) -> None:
        """To stdout, or to `output`, which is carried on if an earlier run had the same `settings`."""
        if form is Format.KITTI:
            from predict.output.kitti import write_kitti

            assert output
            write_kitti(output, self.outcomes(requests), given.pictures if given else ())
        elif form is Format.COCO:
            from predict.output.coco import write_coco

            write_coco(sys.stdout, self.outcomes(requests), self.extras.keypoints, given)
        elif output:
            from predict.output.resuming import RowFile

            rows = RowFile(output, form, self.extras, settings, grouped=self.detecting or self.extras.video)
            rows.carry_on(requests, lambda pending: self.outcomes(pending, adding=rows.had_rows))
            log.info(f"{output}: {self.tally.total():,} new rows; {rows.skipped:,} inputs were there already")
        else:  # on a terminal the rows themselves show progress
            write_rows(form, sys.stdout, self.outcomes(requests, not sys.stdout.isatty()), self.extras)

    def outcomes(self, requests: Requests, show_progress: bool = True, adding: bool = False) -> Iterator[Outcome]:
        """If they are `adding` to an earlier run's boxes, its drawings stay."""
        runs = groupby(requests, self._is_clip) if self.extras.video else [(False, requests)]
        outcomes = chain.from_iterable(self._clips(run) if clips else self._photos(run, adding) for clips, run in runs)
        return self._counted(reported(outcomes, len(requests) if isinstance(requests, Sized) else None, show_progress))

    def raise_failures(self) -> None:
        if failures := self.tally[Status.ERROR]:
            raise SvpError(f"{failures} of {self.tally.total()} could not be predicted")

    @staticmethod
    def _is_clip(item: Request | Failure) -> bool:
        return not item.source.place and not is_picture(item.source.path)

    def _photos(self, requests: Requests, adding: bool) -> Iterator[Outcome]:
        if self.detecting:
            outcomes = self._finder.stream(requests)
        else:
            outcomes = predict_requests(self.predictor, requests, self.extras.top, bool(self.extras.keypoints))
        if self.draw is None:
            return outcomes
        from predict.draw.folder import drawing_to

        return drawing_to(self.draw, self.predictor.model, outcomes, adding)

    def _clips(self, requests: Requests) -> Iterator[Outcome]:
        from predict.video.following import follow_clips

        return follow_clips(self._finder, requests, self.settings.stride, self.settings.fps, self.draw)

    @cached_property
    def _finder(self) -> "Finder":
        from predict.detect import Finder, load_detector

        settings = self.settings
        detector = load_detector(
            self.predictor.model, settings.detector, settings.classes, settings.least_score, settings.fine
        )
        return Finder(self.predictor, detector, settings.main, self.extras.top, bool(self.extras.keypoints))

    def _counted(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        scenes: list[str] = []
        for outcome in outcomes:
            self.tally[status_of(outcome)] += 1
            if not (
                scenes or self.detecting or outcome.source.place or outcome.source.frame is not None
            ) and _may_be_a_scene(view_of(outcome)):
                scenes.append(outcome.source.name)
            yield outcome
        for image in scenes:
            log.info("%s may not be a crop of one object. For whole photos, add %s", image, self.remedy)


def _may_be_a_scene(view: Prediction | None) -> bool:
    if view is None:
        return False
    return view.presence < 0.9 or view.status is not Status.OK or view.box.width > WIDEST_CROP * view.box.height
