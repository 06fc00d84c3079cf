"""Streams, from a server of the tests' own on the loopback address, and from standard input."""

import base64
import csv
import io
import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import av
import numpy as np
import pytest

from tests.layouts import write
from viewpoint.errors import SvpError
from viewpoint.formats.address import Address
from viewpoint.formats.stream import Stream
from viewpoint.formats.video import read_frames

PASSWORD, RATE = "hunter2", 20


def send(file, picture, count, pause=0.0):
    with av.open(file, "w", "mpegts", options={"flush_packets": "1"}) as container:
        stream = container.add_stream("libx264", RATE, {"tune": "zerolatency", "preset": "ultrafast", "g": "5"})
        stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
        for _ in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            time.sleep(pause)


@pytest.fixture
def url(street):
    """A camera that wants a password, and hangs up after a second and a half."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            known = self.headers["Authorization"] == "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
            self.send_response(200 if known else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            with suppress(OSError, av.FFmpegError):
                send(self.wfile, np.asarray(street[0]), 30 * known, 1 / RATE)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}/cam?token={PASSWORD}"
        server.shutdown()


@pytest.fixture
def options(hog_model, street, tmp_path):
    box = ",".join(map(str, street[1]))
    write(tmp_path / "boxes.csv", "frame,track,x1,y1,x2,y2\n" + "".join(f"{n},1,{box}\n" for n in range(2000)))
    return "--model", str(hog_model), "--boxes", str(tmp_path / "boxes.csv")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://admin:se@cr/et#?@10.0.0.2:554/live", "rtsp://10.0.0.2:554/live"),
        ("http://cam/video.cgi?user=a&pwd=secret", "http://cam/video.cgi"),
        ("rtsp://cam/user=admin_password=secret_channel=1", "rtsp://cam/user=admin_"),
        ("http://cam/video?pwd=se@cret", "http://..."),
        ("/dev/video0", "/dev/video0"),
    ],
)
def test_a_password_is_no_part_of_a_stream_s_name(text, shown):
    assert (str(address := Address.parse(text)), "cret" in f"{address!r}{address.as_path}") == (shown, False)


def test_late_frames_are_dropped_and_a_broken_stream_is_reconnected(url):
    frames = []
    for frame in Stream(Address(url), 1, 10, True, threading.Event()):
        frames.append((frame.number, frame.time, time.time() - frame.clock))
        time.sleep(0.25)
        if frame.number > 40:
            break
    numbers, times, waits = np.transpose(frames)
    assert len(frames) < numbers[-1] / 2
    assert np.median(waits) < 0.25
    assert all(earlier < later for earlier, later in pairwise(times))


def test_without_live_every_frame_comes_and_a_break_is_an_error(url):
    frames = []
    with pytest.raises(SvpError, match="it broke off"):
        frames.extend(Stream(Address(url), 1, 10, False, threading.Event()))
    assert [frame.time for frame in frames[:28]] == pytest.approx(np.arange(28) / RATE)


def test_ctrl_c_leaves_whole_files_with_no_password_in_them(url, options, tmp_path):
    files = "--output", "rows.csv", "--tracks", "tracks.csv", "--draw", "drawn"
    for runs, number in enumerate((signal.SIGINT, signal.SIGTERM), 1):
        rows = tmp_path / "rows.csv"
        before = rows.read_text().count("\n") if rows.exists() else 0
        command = [sys.executable, "-m", "predict", url, "--live", *options, *files]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not (rows.exists() and rows.read_text().count("\n") > before + 5):
                time.sleep(0.05)
            process.send_signal(number)
            messages = process.stderr.read()
        assert (process.returncode, PASSWORD in messages, "Traceback" in messages) == (0, False, False)
        written, tracks = (list(csv.DictReader((tmp_path / name).read_text().splitlines())) for name in files[1:4:2])
        assert (len(tracks), sum(int(track["frames"]) for track in tracks)) == (runs, len(written))
        assert sum(len(list(read_frames(video, 1, 1))) for video in tmp_path.glob("drawn/*.mp4")) == len(written)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert PASSWORD.encode() not in path.read_bytes() + bytes(path)


def test_a_stream_that_cannot_be_opened_is_an_error_without_its_password(command, url, options, tmp_path):
    result = command("predict", url.replace(PASSWORD, PASSWORD + "x", 1), "--live", *options)
    assert (result.returncode, "401" in result.stderr, PASSWORD in result.stdout + result.stderr) == (1, True, False)
    write(tmp_path / "mine.csv", "notes\n")
    assert "will not be added to" in command("predict", url, *options, "--output", tmp_path / "mine.csv").stderr
    with pytest.raises(SvpError, match="reads only"):
        list(Stream(Address(url.replace("http", "ftp")), 1, 10, True, threading.Event()))


def test_rows_come_while_standard_input_is_still_open(options, street):
    send(clip := io.BytesIO(), np.asarray(street[0]), 30)
    command = [sys.executable, "-m", "predict", "-", "--live", *options, "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(clip.getvalue())
        process.stdin.flush()
        first = json.loads(process.stdout.readline())
        process.stdin.close()
        last = json.loads(process.stdout.readlines()[-1])
    assert (process.returncode, first["track"], last["frame"], last["time"]) == (0, 1, 29, 29 / RATE)
