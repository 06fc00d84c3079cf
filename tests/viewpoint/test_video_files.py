from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from viewpoint.errors import SvpError
from viewpoint.formats.video import read_frames, writing_video

# Red at the top left, and green at the top right.
CARD = np.array(
    Image.fromarray(np.uint8([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (128, 128, 128)]])).resize((96, 64), 0)
)


def encode(path, pictures, codec="libx264", prepare=lambda stream: None, sound=0):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, height=pictures[0].shape[0], width=pictures[0].shape[1])
        audio = sound and container.add_stream("libopus" if path.suffix == ".webm" else "aac", 48000)
        prepare(stream)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode(None))
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 48000 * sound), "f4"), "fltp", "stereo")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux([*audio.encode(silence), *audio.encode(None)])
    return path


def assert_shows(path, picture):
    shown = next(read_frames(path, 1, 1)).image
    assert shown.shape == picture.shape
    assert np.median(np.abs(shown.astype(int) - picture)) <= 2


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_turned_and_mirrored_as_a_player_shows_them(tmp_path, turns, mirrored):
    encode(
        path := tmp_path / "phone.mov",
        [CARD],
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    assert_shows(path, np.rot90(CARD, turns)[:, :: -1 if mirrored else 1])


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert_shows(encode(tmp_path / "squeezed.mp4", [np.ascontiguousarray(CARD[:, ::2])], prepare=widen), CARD)


@pytest.mark.parametrize(
    ("suffix", "codec"), [("mkv", "libx264"), ("webm", "libvpx"), ("avi", "mpeg4"), ("ts", "libx264")]
)
def test_a_file_that_was_cut_off_gives_its_frames_and_then_an_error(tmp_path, suffix, codec):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 64, 96, 3), np.uint8))
    whole = encode(tmp_path / f"sound.{suffix}", noise[:10], codec, sound=3)
    assert len(list(read_frames(whole, 1, 1))) == 10, "longer sound is no damage"
    if suffix != "ts":  # which states no length
        contents, frames = encode(path := tmp_path / f"cut.{suffix}", noise, codec).read_bytes(), []
        with av.open(path) as container:
            between_frames = list(container.demux())[25].pos - 8
        for size, cause in ((len(contents) * 2 // 3, "cut short"), (between_frames, r"of its 4\.0 seconds")):
            path.write_bytes(contents[:size])
            with pytest.raises(SvpError, match=cause):
                frames.extend(read_frames(path, 1, 1))
        assert 40 < len(frames) < 60


def test_a_written_video_says_what_its_colours_mean(tmp_path):
    with writing_video(path := tmp_path / "drawn.mp4") as add:
        add(CARD, 0)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
    assert_shows(path, CARD)
