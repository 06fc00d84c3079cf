"""The frames of a stream. A thread decodes them as they come, so that a live one never falls behind."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.address import STDIN, Address
from viewpoint.formats.video import CONTAINERS, ClipFrame, as_shown
from viewpoint.running.terminal import log

# Named one by one, so that a server cannot have FFmpeg open a file or a playlist.
PROTOCOLS = {"http": "http,https,tcp,tls", "https": "https,tcp,tls", "rtsp": "rtp,udp,tcp", "rtsps": "rtp,tcp,tls"}
UNTIMED = "mpjpeg,mjpeg,jpeg_pipe,png_pipe,h264,hevc"
FORMATS = f"{CONTAINERS},{UNTIMED},rtsp,nut,yuv4mpegpipe"
TIMEOUT, FIRST_RETRY, LAST_RETRY, POLL = 10.0, 0.25, 5.0, 0.1  # seconds
LONGEST_STEP = 60.0  # seconds between two frames; more is a jump of the stream's clock
# A source that can run ahead, such as a file, is held back until the clock, going this much faster, reaches its frames.
CATCH_UP = 1.25


class _Decoded(NamedTuple):
    number: int
    time: float
    clock: float
    frame: av.VideoFrame
    pixel_aspect: float


class Stream:
    """If it is `live`, a frame that is still waiting when the next is due is dropped, and a break is reconnected."""

    def __init__(self, source: Address | Path, stride: int, fps: float, live: bool, stop: threading.Event) -> None:
        self._source, self._stride, self._fps, self._live, self._stop = source, stride, fps, live, stop
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._waiting: _Decoded | None = None
        self._ending: list[BaseException | None] = []
        self._started = self._arrived = time.monotonic()
        self._count, self._time, self._dropped = 0, 0.0, 0

    def __iter__(self) -> Iterator[ClipFrame]:
        """Until it ends, or `stop` is set. Raises SvpError if it cannot be opened, or breaks and is not live."""
        threading.Thread(target=self._run, daemon=True).start()
        try:
            while not self._stop.is_set():
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._ending, POLL)
                    taken, ending, self._waiting = self._waiting, list(self._ending), None
                    self._changed.notify()
                if taken:
                    yield ClipFrame(taken.number, taken.time, as_shown(taken.frame, taken.pixel_aspect), taken.clock)
                elif ending and ending[0]:
                    raise ending[0]
                elif ending:
                    break
        finally:
            self._closed.set()
        if self._dropped:
            log.info("%s: dropped %d late frames of %d", self._source, self._dropped, self._count)

    def _run(self) -> None:
        try:
            self._read_and_reconnect()
        except BaseException as error:  # the taker raises it
            self._ending.append(error)
        else:
            self._ending.append(None)

    def _read_and_reconnect(self) -> None:
        can_reconnect, wait = self._live and isinstance(self._source, Address) and self._source.text != STDIN, 0.0
        while not self._closed.wait(wait):
            before, is_whole, cause = self._count, False, "it ended"
            try:
                with self._open() as container:
                    self._read(container)
                    is_whole = container.format.name != "rtsp" and bool(container.duration)
            except (av.FFmpegError, OSError) as error:
                cause = "it timed out" if isinstance(error, av.ExitError) else cause_of(error)
                if not (self._count and can_reconnect):
                    raise SvpError(f"{'it broke off' if self._count else 'cannot be read'}: {cause}") from None
            if not self._count:
                raise SvpError("it has no frames")
            if is_whole or not can_reconnect or self._closed.is_set():
                return
            if self._count > before:
                log.warning("%s: %s; reconnecting", self._source, cause)
            wait = FIRST_RETRY if self._count > before else min(2 * wait, LAST_RETRY)

    def _open(self) -> Any:
        source, options = self._source, {"format_whitelist": FORMATS, "analyzeduration": "500000"}
        if isinstance(source, Path):
            return av.open(f"file:{source}", "r", options=options)
        if source.device:
            return av.open(source.device[1], "r", source.device[0], timeout=TIMEOUT)
        if source.text == STDIN:
            return av.open("pipe:0", "r", options=options | {"probesize": "100000"})
        if source.scheme not in PROTOCOLS:
            raise SvpError(f"SVP reads only {', '.join(PROTOCOLS)} streams")
        options |= {"protocol_whitelist": PROTOCOLS[source.scheme], "rtsp_transport": "tcp"}
        return av.open(source.scheme + source.text[len(source.scheme) :], "r", options=options, timeout=TIMEOUT)

    def _read(self, container: Any) -> None:
        if not container.streams.video:
            raise SvpError("it has no video stream")
        stream, is_timed, last = container.streams.video[0], container.format.name not in UNTIMED.split(","), None
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                if not self._live:
                    raise
                continue  # the picture mends at the next keyframe
            for frame in frames:
                stamp = frame.time if is_timed else None
                self._tick(None if stamp is None or last is None else stamp - last)
                last, self._count = stamp, self._count + 1
                if (self._count - 1) % self._stride == 0:
                    aspect = float(stream.sample_aspect_ratio or 1)
                    self._offer(_Decoded(self._count - 1, self._time, time.time(), frame, aspect))
            if self._closed.is_set():
                return

    def _tick(self, step: float | None) -> None:
        """Time runs on by the stream's own step if it has one, and otherwise as the frames arrive."""
        now = time.monotonic()
        if step is None or not 0 < step < LONGEST_STEP:
            is_arriving = self._live and isinstance(self._source, Address)
            step = max(now - self._arrived, 0.001) if is_arriving else 1 / self._fps
        self._time, self._arrived = self._time + step * bool(self._count), now

    def _offer(self, decoded: _Decoded) -> None:
        with self._changed:
            while self._waiting and not self._closed.is_set():
                early = self._started + decoded.time / CATCH_UP - time.monotonic() if self._live else POLL
                if early <= 0:
                    self._dropped += 1
                    break
                self._changed.wait(min(early, POLL))
            self._waiting = decoded
            self._changed.notify()
