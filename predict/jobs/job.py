"""What `python -m predict` does: from inputs to outcomes, and from those to rows and drawings.

Modules that only some options need are imported where they are needed, as a cold start is mostly imports.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from predict.jobs.outcomes import Outcome, Request, predict_requests, reported, status_of, view_of
from predict.output.records import Extras
from predict.output.rows import Format, format_header, write_rows
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.photo import is_picture
from viewpoint.formats.records import Failure
from viewpoint.running.terminal import log

if TYPE_CHECKING:
    from predict.detect import Finder
    from predict.jobs.counting import Counting
    from predict.jobs.remote import Remote
    from predict.video.following import Playback
    from viewpoint.formats.box_files import BoxFiles

Requests = Iterable[Request | Failure]
# No crop of a vehicle but a lorry's or a coach's side is wider than this many times its height.
WIDEST_CROP = 3.2
LEAST_SUBJECT = 0.15  # an object that is found in less of its picture may not be alone there


@dataclass(frozen=True)
class DetectorSettings:
    """How objects are found in whole photos or video."""

    detector: str | None = None
    classes: Sequence[str] = ()
    least_score: float | None = None
    fine: bool = False
    main: bool = False


@dataclass
class Job:
    predictor: Predictor
    extras: Extras
    detecting: bool = False  # in photos; clips are always searched
    settings: DetectorSettings = field(default_factory=DetectorSettings)
    draw: Path | None = None
    playback: "Playback | None" = None  # for clips
    tracks: Path | None = None
    remedy: str = "--detect, or give --boxes"  # for someone who passes a whole scene as a crop
    remote: "Remote | None" = None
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
        with self._counting() as counting:
            if output and form not in {Format.KITTI, Format.BOP} and not self.extras.clock:
                self._carry_on(requests, form, output, settings)
                if counting:  # with the clips that an earlier run did
                    counting.add_file(output, form)
            else:  # on a terminal the rows themselves show progress
                outcomes = self.outcomes(requests, not self.extras.clock and bool(output or not sys.stdout.isatty()))
                self._write_anew(counting.passing(outcomes) if counting else outcomes, form, output, given)

    def outcomes(self, requests: Requests, show_progress: bool = True, adding: bool = False) -> Iterator[Outcome]:
        """If they are `adding` to an earlier run's boxes, its drawings stay."""
        runs = groupby(requests, self._is_clip) if self.extras.video else [(False, requests)]
        outcomes = chain.from_iterable(self._drawn(run, clips, adding) for clips, run in runs)
        return self._counted(reported(outcomes, len(requests) if isinstance(requests, Sized) else None, show_progress))

    def predicted(self, requests: Requests, are_clips: bool) -> Iterator[Outcome]:
        """On this machine."""
        return self._clips(requests) if are_clips else self._photos(requests)

    def raise_failures(self) -> None:
        if failures := self.tally[Status.ERROR]:
            raise SvpError(f"{failures} of {self.tally.total()} could not be predicted")

    def _write_anew(
        self, outcomes: Iterable[Outcome], form: Format, output: Path | None, given: "BoxFiles | None"
    ) -> None:
        if form is Format.KITTI:
            from predict.output.kitti import write_kitti

            assert output
            write_kitti(output, outcomes, given.pictures if given else ())
        elif form is Format.COCO:
            from predict.output.coco import write_coco

            write_coco(sys.stdout, outcomes, self.extras.keypoints, given)
        elif form is Format.BOP:
            from predict.output.bop import write_bop

            write_bop(output, self.predictor.model, outcomes)
        elif output:
            from predict.output.appending import appending

            with appending(output, format_header(form, self.extras), '{"image": ') as file:
                write_rows(form, file, outcomes, self.extras, headed=False)
        else:
            write_rows(form, sys.stdout, outcomes, self.extras)

    def _carry_on(self, requests: Requests, form: Format, output: Path, settings: dict[str, Any]) -> None:
        from predict.output.resuming import RowFile

        rows = RowFile(output, form, self.extras, settings, grouped=self.detecting or self.extras.video)
        rows.carry_on(requests, lambda pending: self.outcomes(pending, adding=rows.had_rows))
        log.info(f"{output}: {self.tally.total():,} new rows; {rows.skipped:,} inputs were there already")

    def _counting(self) -> "AbstractContextManager[Counting | None]":
        if self.tracks is None:
            return nullcontext()
        from predict.jobs.counting import counting

        return counting(self.tracks, self.extras, are_given=bool(self.playback and self.playback.boxes))

    @staticmethod
    def _is_clip(item: Request | Failure) -> bool:
        return not item.source.place and not is_picture(item.source.path)

    def _drawn(self, requests: Requests, are_clips: bool, adding: bool) -> Iterator[Outcome]:
        outcomes = (
            self.remote.predicted(self, requests, are_clips) if self.remote else self.predicted(requests, are_clips)
        )
        if self.draw is None or are_clips:  # those are drawn as they are followed
            return outcomes
        from predict.draw.folder import drawing_to

        return drawing_to(self.draw, self.predictor.model, outcomes, adding, dots=bool(self.extras.keypoints))

    def _photos(self, requests: Requests) -> Iterator[Outcome]:
        is_fitted = self.draw and any(category.keypoints for category in self.predictor.pipeline.categories)
        keypoints = bool(self.extras.keypoints or is_fitted)  # a drawing's mesh is fitted to them
        if self.detecting:
            return replace(self._finder, keypoints=keypoints).stream(requests)
        return predict_requests(self.predictor, requests, self.extras.top, keypoints)

    def _clips(self, requests: Requests) -> Iterator[Outcome]:
        from predict.video.following import Tracker, follow_clips

        playback, top, keypoints = self.playback, self.extras.top, bool(self.extras.keypoints)
        assert playback
        return follow_clips(
            lambda camera: Tracker(
                self.predictor if playback.boxes else self._finder, camera, playback.fps, top, keypoints
            ),
            requests,
            playback,
            self.draw,
        )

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
    is_small = view.box.area < LEAST_SUBJECT * math.prod(view.image_size)
    return (
        is_small
        or view.presence < 0.9
        or view.status is not Status.OK
        or view.box.width > WIDEST_CROP * view.box.height
    )
