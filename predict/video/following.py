"""From a clip or a stream to one outcome for each box, in flat memory."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from predict.detect.finder import Finder
from predict.jobs.outcomes import Outcome, Request, Result
from predict.prediction import Prediction
from predict.predictor import Predictor
from predict.video.filming import Film, kept_picture
from predict.video.settling import Answer, Seen, Settler
from predict.video.tracker import Look, Tracker
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.records import Failure, Source
from viewpoint.formats.stream import Stream
from viewpoint.formats.track_files import TrackFile
from viewpoint.formats.video import ClipFrame, read_frames
from viewpoint.geometry.camera import Camera
from viewpoint.running.parallel import spread, threads_for_one

LAG = 40  # frames


@dataclass(frozen=True)
class Playback:
    stride: int = 1
    fps: float = 10.0  # where the frames have no times
    live: bool = False
    boxes: TrackFile | None = None  # instead of the detector's
    stop: threading.Event = field(default_factory=threading.Event)  # ends a stream


class TrackPoint(NamedTuple):
    frame: int | None
    time: float | None
    track: int | None
    azimuth: float | None  # the encoder's own, when it last saw the object


class Shown(NamedTuple):
    """What is kept of a frame while its answers settle."""

    source: Source
    failures: list[Failure]
    picture: bytes | None = None
    camera: Camera | None = None


def follow(
    finder: Finder | Predictor,
    clip: Path | str,
    stride: int = 1,
    fps: float = 10.0,
    lens: Camera | None = None,
    live: bool = False,
) -> Iterator[list[tuple[TrackPoint, Prediction]]]:
    """Each frame's objects. If some frames cannot be read, SvpError is raised after the others."""
    failures, request = list[Failure](), replace(Request.of(str(clip)), camera=lens)
    for shown, answers in _follow(Tracker(finder, lens), request, Playback(stride, fps, live)):
        failures = (failures or shown.failures)[:1]
        if not shown.failures:
            frame, time = shown.source.frame, shown.source.time
            yield [
                (TrackPoint(frame, time, view.detection.track, frame_azimuth), view) for view, frame_azimuth in answers
            ]
    if failures:
        raise SvpError(str(failures[0]))


def follow_clips(
    new_tracker: Callable[[Camera | None], Tracker],
    clips: Iterable[Request | Failure],
    playback: Playback,
    draw: Path | None,
) -> Iterator[Outcome]:
    """A clip in which nothing is found has one empty outcome."""
    for clip in clips:
        outcomes = (
            iter([clip]) if isinstance(clip, Failure) else _outcomes(new_tracker(clip.camera), clip, playback, draw)
        )
        yield next(outcomes, Result(clip.source, None))
        yield from outcomes


def _outcomes(tracker: Tracker, clip: Request, playback: Playback, draw: Path | None) -> Iterator[Outcome]:
    with Film(draw, clip.source.path, tracker.predictor.model, is_dated=bool(clip.address)) as film:
        for shown, answers in _follow(tracker, clip, playback, keep_pictures=draw is not None):
            yield from (Result(shown.source, view, frame_azimuth) for view, frame_azimuth in answers)
            yield from shown.failures
            if shown.picture:
                film.add(shown.picture, shown.source.time or 0, [answer.view for answer in answers], shown.camera)


def _follow(
    tracker: Tracker, clip: Request, playback: Playback, keep_pictures: bool = False
) -> Iterator[tuple[Shown, list[Answer]]]:
    """Each frame, and then any damage to the clip or faults in its boxes."""
    boxes, faults = playback.boxes, list(playback.boxes.faults if playback.boxes else ())

    def look(turn: tuple[ClipFrame, bool], threads: int) -> tuple[Shown, Look | None]:
        item, search = turn
        source = replace(clip.source, frame=item.number, time=item.time, clock=item.clock)
        given = boxes.frames.get(item.number, []) if boxes else None
        if isinstance(look := attempt(tracker.look, item.image, item.time, given, search, threads), SvpError):
            if not isinstance(item.image, Path):  # every other frame would fail alike
                raise look
            return Shown(source, [Failure(source, f"{item.image.name}: {look}")]), None
        failures = [Failure(source, f"frame {item.number}: {error}", found) for found, error in look.refused]
        return Shown(source, failures, kept_picture(look.frame) if keep_pictures else None, look.frame.camera), look

    def encode(linked: tuple[Shown, Look | None, Seen | None], threads: int) -> tuple[Shown, Seen | None]:
        shown, look, seen = linked
        return shown, look and seen and tracker.encode(look.frame, seen, threads)

    each = _one_by_one if playback.live else spread
    settler = Settler[Shown](tracker.predictor.model, 0 if playback.live else LAG, tracker.keypoints)
    turns = ((item, tracker.is_due(item.time)) for item in _until_damage(play(clip, playback), faults))
    looks = _until_damage(each(look, turns), faults)
    encoded = each(encode, ((shown, look, look and tracker.link(look)) for shown, look in looks))
    yield from chain.from_iterable(settler.add(shown, seen) for shown, seen in encoded)
    yield from settler.finish()
    if faults:
        yield Shown(clip.source, [Failure(clip.source, fault) for fault in faults]), []


def play(clip: Request, playback: Playback) -> Iterator[ClipFrame]:
    path, stride, fps, last = clip.source.path, playback.stride, playback.fps, -1
    is_stream = clip.address or (playback.live and not path.is_dir())
    for frame in (
        Stream(clip.address or path, stride, fps, playback.live, playback.stop)
        if is_stream
        else read_frames(path, stride, fps)
    ):
        yield frame
        last = frame.number
        if playback.stop.is_set():
            return
    if playback.boxes and not is_stream and (furthest := max(playback.boxes.frames)) >= last + stride:
        raise SvpError(
            f"{playback.boxes.path} has boxes up to frame {furthest}, counted from 0, but the clip ends before"
        )


def _until_damage(items: Iterable[Any], faults: list[str]) -> Iterator[Any]:
    try:
        yield from items
    except SvpError as error:
        faults.append(str(error))


def _one_by_one(work: Callable[[Any, int], Any], items: Iterable[Any]) -> Iterator[Any]:
    return (work(item, threads_for_one()) for item in items)
