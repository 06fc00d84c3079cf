"""The frames of a video file or a folder, one at a time, and an H.264 file to write them to."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.photo import is_picture
from viewpoint.geometry.crop import Pixels
from viewpoint.running.outputs import Outputs

# Named one by one, because some of FFmpeg's others are playlists that open further files and addresses.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,h264,hevc,m4v"
TICKS_A_SECOND = 1000


class ClipFrame(NamedTuple):
    number: int  # from 0
    time: float  # seconds
    image: Path | Pixels


def read_frames(clip: Path, stride: int, fps: float) -> Iterator[ClipFrame]:
    """Upright. `fps` serves where there are no times. Raises SvpError if it cannot be read to the end."""
    if clip.is_dir():
        yield from [ClipFrame(number, number / fps, path) for number, path in enumerate(_frame_paths(clip))][::stride]
        return
    if is_picture(clip):
        raise SvpError("a photo, not a video; give the folder of frames")
    try:
        with clip.open("rb") as file, av.open(file, "r", options={"format_whitelist": CONTAINERS}) as container:
            if not container.streams.video:
                raise SvpError("it has no video stream")
            stream, start, number = container.streams.video[0], None, -1
            for number, frame in enumerate(container.decode(stream)):
                time = number / fps if frame.time is None else frame.time
                start = time if start is None else start
                if number % stride == 0:
                    picture = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                    yield ClipFrame(number, time - start, np.ascontiguousarray(picture))
            if number < 0:
                raise SvpError("it has no frames")
    except (av.FFmpegError, OSError) as error:
        raise SvpError(f"cannot be read as a video: {cause_of(error)}") from error


@contextmanager
def writing_video(path: Path) -> Iterator[Callable[[Pixels, float], None]]:
    """Yield a function that adds a frame at a time in seconds. Every frame takes the first one's size."""
    with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as container:
        stream, ticks = container.add_stream("libx264", options={"preset": "veryfast", "crf": "20"}), [-1]
        codec = stream.codec_context
        codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, TICKS_A_SECOND)

        def add(picture: Pixels, time: float) -> None:
            if ticks[0] < 0:  # browsers play only even sizes
                codec.height, codec.width = (side + side % 2 for side in picture.shape[:2])
            frame = av.VideoFrame.from_ndarray(cv2.resize(picture, (codec.width, codec.height)), format="rgb24")
            frame.pts = ticks[0] = max(round(time * TICKS_A_SECOND), ticks[0] + 1)
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode(None))


def _frame_paths(folder: Path) -> list[Path]:
    """In the order of their numbers, so that frame 10 follows frame 9."""
    outputs = Outputs(folder)
    pictures = (path for path in folder.iterdir() if is_picture(path) and not outputs.owns(path))
    return sorted(pictures, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name.lower()))
