"""From a clip to one outcome for each box, in flat memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from predict.detect.finder import Finder, read_whole
from predict.draw.overlay import draw_frame
from predict.jobs.outcomes import Outcome, Request, Result, view_of
from predict.model import Model
from predict.prediction import Prediction
from predict.video.cuts import CutDetector, thumbnail
from predict.video.smoothing import smoothed
from predict.video.tracking import Tracker
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.records import Failure, Source
from viewpoint.formats.video import ClipFrame, read_frames, writing_video
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera
from viewpoint.running.outputs import Outputs, named_after, one_name
from viewpoint.running.parallel import spread


class TrackPoint(NamedTuple):
    frame: int | None
    time: float | None
    track: int | None
    azimuth: float | None  # this frame's own answer


def follow(
    finder: Finder, clip: Path | str, stride: int = 1, fps: float = 10.0, lens: Camera | None = None
) -> Iterator[list[tuple[TrackPoint, Prediction]]]:
    """Each frame's objects. If some frames cannot be read, SvpError is raised after the others."""
    failures = []
    for outcomes in _follow(finder, Request(Source.at(Path(clip)), camera=lens), stride, fps):
        if outcomes and isinstance(outcomes[0], Failure):
            failures.append(outcomes[0])
        else:
            yield [
                (TrackPoint(row.source.frame, row.source.time, row.view.detection.track, row.frame_azimuth), row.view)
                for row in outcomes
                if isinstance(row, Result) and row.view
            ]
    if failures:
        raise SvpError(str(failures[0]))


def follow_clips(
    finder: Finder, clips: Iterable[Request | Failure], stride: int, fps: float, draw: Path | None = None
) -> Iterator[Outcome]:
    """A clip in which nothing is found has one empty outcome."""
    outputs = draw and Outputs(draw)
    for clip in clips:
        frames = iter([list[Outcome]([clip])]) if isinstance(clip, Failure) else _follow(finder, clip, stride, fps)
        if outputs:
            frames = _filmed(frames, clip.source.path, stride, fps, finder.predictor.model, outputs)
        outcomes = chain.from_iterable(frames)
        yield next(outcomes, Result(clip.source, None))
        yield from outcomes


def _follow(finder: Finder, clip: Request, stride: int, fps: float) -> Iterator[list[Outcome]]:
    """Each frame's outcomes, and then any damage to the clip."""
    tracker, is_cut, damage = Tracker(), CutDetector(), list[Outcome]()

    def readable() -> Iterator[ClipFrame]:
        try:
            yield from read_frames(clip.source.path, stride, fps)
        except SvpError as error:
            damage.append(Failure(clip.source, str(error)))

    def look(item: ClipFrame, threads: int) -> tuple[Source, list[Prediction], Floats] | Failure:
        source = replace(clip.source, frame=item.number, time=item.time)
        if isinstance(frame := attempt(read_whole, item.image, clip.camera), SvpError):
            return Failure(source, f"{item.image.name if isinstance(item.image, Path) else item.number}: {frame}")
        frame = replace(frame, time=item.time)
        return source, finder.views(frame, threads), thumbnail(frame)

    def tracked(source: Source, views: list[Prediction], small: Floats) -> list[Outcome]:
        if is_cut(small):
            tracker.end_tracks()
        return [Result(source, view, view.azimuth) for view in tracker(views)]

    yield from smoothed([seen] if isinstance(seen, Failure) else tracked(*seen) for seen in spread(look, readable()))
    if damage:
        yield damage


def _filmed(
    frames: Iterator[list[Outcome]], clip: Path, stride: int, fps: float, model: Model, outputs: Outputs
) -> Iterator[list[Outcome]]:
    """The clip is decoded a second time, as keeping its frames for the length of the window would take gigabytes."""
    first, pictures, origin = next(frames, None), read_frames(clip, stride, fps), one_name(clip, outputs.folder)
    if first is None or _is_damage(first):
        yield first or []
        return
    target = outputs.claim(outputs.folder / named_after(clip, ".mp4"), origin)
    with outputs.writing(target, origin) as partial, writing_video(partial) as add:
        for outcomes in chain([first], frames):
            if not _is_damage(outcomes):
                picture, views = next(pictures), list(filter(None, map(view_of, outcomes)))
                if len(views) == len(outcomes):
                    add(draw_frame(model, picture.image, views), picture.time)
            yield outcomes


def _is_damage(outcomes: list[Outcome]) -> bool:
    return any(outcome.source.frame is None for outcome in outcomes)
