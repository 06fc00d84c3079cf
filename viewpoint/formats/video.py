"""The frames of a video file or a folder, one at a time, and an H.264 file to write them to."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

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
SLACK = 0.25  # seconds by which a whole clip may fall short of its header
BT709, LIMITED_RANGE = 1, 1  # FFmpeg's numbers


class ClipFrame(NamedTuple):
    number: int  # from 0
    time: float  # seconds
    image: Path | Pixels
    clock: float | None = None  # when a stream's frame arrived, in seconds since 1970


def read_frames(clip: Path, stride: int, fps: float) -> Iterator[ClipFrame]:
    """Upright. `fps` serves where there are no times. Raises SvpError if it cannot be read to the end."""
    if clip.is_dir():
        yield from [ClipFrame(number, number / fps, path) for number, path in enumerate(frame_paths(clip))][::stride]
        return
    start, end, number = None, 0.0, -1
    try:
        with clip.open("rb") as file, av.open(file, "r", options={"format_whitelist": CONTAINERS}) as container:
            if not container.streams.video:
                raise SvpError("it has no video stream")
            stream = container.streams.video[0]
            for number, frame in enumerate(container.decode(stream)):
                time = number / fps if frame.time is None else frame.time
                start, end = time if start is None else start, time + float(frame.duration * (frame.time_base or 0))
                if number % stride == 0:
                    yield ClipFrame(number, time - start, as_shown(frame, float(stream.sample_aspect_ratio or 1)))
            if start is None:
                raise SvpError("it has no frames")
            stated, a_frame = _stated_seconds(container, stream), (end - start) / (number + 1)
            if end - start < stated - max(2.5 * a_frame, SLACK):
                raise SvpError(f"it is cut short: it ends after {end - start:.1f} of its {stated:.1f} seconds")
    except (av.FFmpegError, OSError) as error:
        fault = (
            "cannot be read as a video"
            if start is None
            else f"it is cut short or damaged after {end - start:.1f} seconds"
        )
        raise SvpError(f"{fault}: {cause_of(error)}") from error


@contextmanager
def writing_video(path: Path) -> Iterator[Callable[[Pixels, float], None]]:
    """Yield a function that adds a frame at a time in seconds. Every frame takes the first one's size."""
    with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as container:
        stream, ticks = container.add_stream("libx264", options={"preset": "veryfast", "crf": "20"}), [-1]
        codec = stream.codec_context
        codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, TICKS_A_SECOND)
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = LIMITED_RANGE

        def add(picture: Pixels, time: float) -> None:
            if ticks[0] < 0:  # browsers play only even sizes
                codec.height, codec.width = (side + side % 2 for side in picture.shape[:2])
            frame = av.VideoFrame.from_ndarray(cv2.resize(picture, (codec.width, codec.height)), format="rgb24")
            frame = frame.reformat(format=codec.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG")
            frame.pts = ticks[0] = max(round(time * TICKS_A_SECOND), ticks[0] + 1)
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode(None))


def as_shown(frame: av.VideoFrame, pixel_aspect: float) -> Pixels:
    """With square pixels, and turned or mirrored as its display matrix says."""
    width = round(frame.width * pixel_aspect)
    picture = frame.to_ndarray(format="rgb24", width=width, height=frame.height, interpolation="BICUBIC")
    if matrix := frame.side_data.get("DISPLAYMATRIX"):
        (a, b), (c, d) = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
        picture, right, down = (picture.swapaxes(0, 1), c, b) if abs(b) > abs(a) else (picture, a, d)
        picture = picture[:: -1 if down < 0 else 1, :: -1 if right < 0 else 1]
    return np.ascontiguousarray(picture)


def _stated_seconds(container: Any, stream: Any) -> float:
    """How long a file's header says that its pictures last. Decoding ends quietly where a file has been cut off."""
    start = float((stream.start_time or 0) * stream.time_base)
    if container.format.name == "avi":  # its duration is worked out from what is left
        return float(stream.frames * stream.time_base)
    if container.format.name.startswith("mov"):
        return float((stream.duration or 0) * stream.time_base)
    if clock := re.fullmatch(r"(\d+):(\d+):([\d.]+)", stream.metadata.get("DURATION", "")):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3]) - start
    alone = len(container.streams) == 1 and container.format.name.startswith(("matroska", "asf", "flv"))
    return (container.duration or 0) / av.time_base - start if alone else 0


def frame_paths(folder: Path) -> list[Path]:
    """In the order of their numbers, so that frame 10 follows frame 9."""
    outputs = Outputs(folder)
    pictures = (path for path in folder.iterdir() if is_picture(path) and not outputs.owns(path))
    return sorted(pictures, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name.lower()))
