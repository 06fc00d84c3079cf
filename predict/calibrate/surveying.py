"""From a clip, a stream or a folder of photos to the boxes that are worth calibrating by."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from predict.detect.choice import Detector
from predict.detect.finder import read_whole
from predict.jobs.outcomes import Request
from predict.video.filming import as_jpeg
from predict.video.following import Playback, play
from predict.video.linking import Link, Linker
from predict.video.stillness import Stillness, miniature
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.video import ClipFrame, frame_paths
from viewpoint.geometry.boxes import Box, intersections, overlaps
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Detection
from viewpoint.running.parallel import spread
from viewpoint.running.terminal import log, progress_bar

# It looks at a frame every so many seconds, until it has seen so many, or has enough boxes.
INTERVAL, MOST_FRAMES, ENOUGH = 0.19, 600, 200
# After half of those frames each interval is this much longer than the last, so that a quiet road gets an hour.
SLOWING = 1.02
# A box is of use from this side in pixels, if others cover no more than this share of it.
SMALLEST, MOST_COVERED = 20, 0.2
# It adds nothing if it overlaps its vehicle's last by the first, or any earlier one by the second.
SAME_PLACE, SAME_BOX = 0.3, 0.85
# The camera moves if it does in this share of the frames, or if it once does and stays away for so many.
MOVING_SHARE, AWAY = 0.5, 3


class Sample(NamedTuple):
    picture: Path | bytes
    detections: list[Detection]  # each with its vehicle as its track


def survey(detector: Detector, clip: Request, stop: threading.Event | None = None) -> list[Sample]:
    """Raises SvpError if it cannot be read, or the camera moves."""

    def look(item: ClipFrame, threads: int) -> tuple[ClipFrame, tuple[int, int], Pixels, list[Detection]] | None:
        if isinstance(frame := attempt(read_whole, item.image, None), SvpError):
            log.warning("%s: %s", item.image, frame)
            return None
        return item, frame.size, miniature(frame), detector(frame, threads)

    frames = islice(_sampled(clip, stop or threading.Event()), MOST_FRAMES)
    samples, sizes, linker, chooser = list[Sample](), set[tuple[int, int]](), Linker(), _Chooser()
    watches, stillness = (Stillness(), Stillness(reference_age=math.inf)), list[list[bool]]()
    with progress_bar("Gathering views", ENOUGH) as advance:
        for item, size, small, found in filter(None, spread(look, frames)):
            if len(sizes := sizes | {size}) > 1:
                raise SvpError("its pictures differ in size, so they are not from one fixed camera")
            shares = [one.box.scaled(1 / size[0], 1 / size[1]) for one in found if one.box]
            stillness.append([watch(small, shares, item.time) for watch in watches])
            if chosen := chooser(linker(found, item.time), size):
                samples.append(Sample(item.image if isinstance(item.image, Path) else as_jpeg(item.image), chosen))
                advance(len(chosen))
            if len(chooser.boxes) >= ENOUGH:
                break
    if not stillness:
        raise SvpError("it has no pictures")
    lately, since_first = ~np.transpose(stillness)
    if lately.mean() >= MOVING_SHARE or (lately.any() and since_first[-AWAY:].all()):
        raise SvpError("the camera moves, and only a fixed one can be calibrated")
    return samples


def _sampled(clip: Request, stop: threading.Event) -> Iterator[ClipFrame]:
    if clip.source.path.is_dir() and not clip.address:  # they may be far apart in time, so all of it is of use
        stride = max(math.ceil(len(frame_paths(clip.source.path)) / MOST_FRAMES), 1)
        yield from play(clip, Playback(stride, stride / INTERVAL, stop=stop))
        return
    due, taken = -math.inf, 0
    for frame in play(clip, Playback(fps=25, live=bool(clip.address), stop=stop)):
        if frame.time >= due:
            due, taken = frame.time + INTERVAL * SLOWING ** max(taken - MOST_FRAMES / 2, 0), taken + 1
            yield frame


class _Chooser:
    """Of each frame's boxes, those that are whole, clear and new."""

    def __init__(self) -> None:
        self.boxes, self._last = list[Box](), dict[int, Box]()

    def __call__(self, links: Sequence[Link], size: tuple[int, int]) -> list[Detection]:
        boxes, chosen = [link.detection.box for link in links if link.detection.box], list[Detection]()
        for link, box in zip(links, boxes, strict=True):
            covered = intersections(box, [other for other in boxes if other.y2 > box.y2]).sum()  # lower is in front
            is_clear = box.area >= SMALLEST**2 and covered <= MOST_COVERED * box.area and not any(box.cut_edges(*size))
            is_new = (overlaps(box, self._last.get(link.key, ())) <= SAME_PLACE).all()
            if is_clear and is_new and (overlaps(box, self.boxes) <= SAME_BOX).all():
                chosen.append(replace(link.detection, track=link.key))
                self.boxes.append(box)
                self._last[link.key] = box
        return chosen
