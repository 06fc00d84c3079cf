"""The frames of a video file or a folder, one at a time, and an H.264 file to write them to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from predict.draw.folder import SIGNATURE
from predict.inputs.clips import frame_paths
from predict.photo import SUFFIXES
from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.crop import Pixels

# Named one by one, because some of FFmpeg's others are playlists that open further files and addresses.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,h264,hevc,m4v"
TICKS_A_SECOND = 1000


class Frame(NamedTuple):
    number: int  # from 0
    time: float  # seconds
    image: Path | Pixels


def read_frames(clip: Path, stride: int, fps: float) -> Iterator[Frame]:
    """Upright. `fps` serves where there are no times. Raises SvpError if it cannot be read to the end."""
    if clip.is_dir():
        yield from [Frame(number, number / fps, path) for number, path in enumerate(frame_paths(clip))][::stride]
        return
    if clip.suffix.lower() in SUFFIXES:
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
                    yield Frame(number, time - start, np.ascontiguousarray(picture))
            if number < 0:
                raise SvpError("it has no frames")
    except (av.FFmpegError, OSError) as error:
        raise SvpError(f"cannot be read as a video: {cause_of(error)}") from error


@contextmanager
def writing_video(path: Path) -> Iterator[Callable[[Pixels, float], None]]:
    """Yield a function that adds a frame at a time in seconds. Every frame takes the first one's size."""
    with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as container:
        container.metadata["comment"] = SIGNATURE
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


def is_our_video(path: Path) -> bool:
    try:
        with path.open("rb") as file, av.open(file, "r", "mp4") as container:
            return container.metadata.get("comment") == SIGNATURE
    except (av.FFmpegError, OSError):
        return False
