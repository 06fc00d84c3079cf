"""From a clip to one outcome for each box, in flat memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from predict.batch import Outcome
from predict.detect.finder import Finder, as_outcomes
from predict.draw.folder import Namer
from predict.draw.overlay import draw_frame
from predict.model import Model
from predict.prediction import Prediction
from predict.video.frames import Frame, is_our_video, read_frames, writing_video
from predict.video.smoothing import smooth_track
from predict.video.tracking import Tracks
from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label
from viewpoint.geometry.lens import Lens
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import spread

# A frame is smoothed with at least this many on each side, if the clip has them.
CONTEXT = 40


def follow_clips(
    finder: Finder, clips: Iterable[Label], stride: int, fps: float, draw: Path | None = None, replacing: bool = True
) -> Iterator[Outcome]:
    """A clip in which nothing is found has one empty outcome."""
    namer = draw and Namer(draw, ".mp4", lambda path: replacing and is_our_video(path))
    for clip in clips:
        if clip.problem:
            yield clip, SvpError(clip.problem)
            continue
        frames, quiet = follow(finder, clip.path, stride, fps, clip.lens), True
        if namer:
            frames = _filmed(frames, read_frames(clip.path, stride, fps), finder.predictor.model, namer(clip.path))
        try:
            for label, result in (outcome for frame in frames for outcome in frame):
                quiet = False
                yield replace(label, image=clip.image), result
        except SvpError as error:
            yield clip, error
        else:
            yield from [(clip, None)] * quiet


def follow(
    finder: Finder, clip: Path | str, stride: int = 1, fps: float = 10.0, lens: Lens | None = None
) -> Iterator[list[Outcome]]:
    """Each frame's outcomes. A label has its `frame`, `time` and `track`, and as `azimuth` the frame's own answer.

    If the clip is damaged, SvpError is raised after the frames that could be read.
    """
    path, tracks, damage = Path(clip), Tracks(), list[SvpError]()

    def readable() -> Iterator[Frame]:
        try:
            yield from read_frames(path, stride, fps)
        except SvpError as error:
            damage.append(error)

    def look(frame: Frame, threads: int) -> list[Outcome]:
        if isinstance(found := finder.try_find(frame.image, threads, lens), SvpError):
            found = SvpError(f"{frame.image.name if isinstance(frame.image, Path) else frame.number}: {found}")
        return as_outcomes(Label(str(path), path, frame=frame.number, time=frame.time), found) if found else []

    def tracked(outcomes: list[Outcome]) -> list[Outcome]:
        seen = [(label, view) for label, view in outcomes if isinstance(view, Prediction)]
        numbered = zip(seen, tracks.follow([view.box for _, view in seen]), strict=True)
        return [(replace(label, track=n, azimuth=view.azimuth), view) for (label, view), n in numbered] or outcomes

    yield from smoothed(map(tracked, spread(look, readable())))
    if damage:
        raise damage[0]


def smoothed(frames: Iterable[list[Outcome]]) -> Iterator[list[Outcome]]:
    """A window slides over the frames, and lets go of those in its middle."""
    window, done = list[list[Outcome]](), 0
    for frame in frames:
        window.append(frame)
        if len(window) == done + 2 * CONTEXT:
            yield from _smooth_window(window)[done : done + CONTEXT]
            window, done = window[done:], CONTEXT
    yield from _smooth_window(window)[done:]


def _smooth_window(window: Sequence[list[Outcome]]) -> list[list[Outcome]]:
    tracks = defaultdict(list)
    for label, view in (outcome for frame in window for outcome in frame):
        if isinstance(view, Prediction):
            tracks[label.track].append((label.time or 0, view))
    answers = {track: iter(smooth_track(*zip(*own, strict=True))) for track, own in tracks.items()}
    return [
        [(label, next(answers[label.track]) if isinstance(view, Prediction) else view) for label, view in frame]
        for frame in window
    ]


def _filmed(
    frames: Iterator[list[Outcome]], pictures: Iterator[Frame], model: Model, target: Path
) -> Iterator[list[Outcome]]:
    """The clip is decoded a second time, as keeping its frames for the length of the window would take gigabytes."""
    first, damage = next(frames, None), None
    if first is None:
        return
    with atomic_path(target) as partial, writing_video(partial) as add:
        try:
            for outcomes, picture in zip(chain([first], frames), pictures, strict=False):
                views = {label.track: view for label, view in outcomes if isinstance(view, Prediction)}
                if len(views) == len(outcomes):
                    add(draw_frame(model, picture.image, views), picture.time)
                yield outcomes
        except SvpError as error:
            damage = error
    if damage:
        raise damage
