"""A clip's drawing, as an MP4."""

import io
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from predict.draw.footage import Footage, footage_size
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.formats.video import writing_video
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Frame
from viewpoint.running.outputs import Outputs, named_after, one_name


def kept_picture(frame: Frame) -> bytes:
    """As a JPEG of the drawing's size, as the frames that wait for their answers would take a gigabyte."""
    size = footage_size(frame.size)
    method = cv2.INTER_AREA if size < frame.size else cv2.INTER_CUBIC
    return as_jpeg(cv2.resize(frame.array, size, interpolation=method))


def as_jpeg(pixels: Pixels) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=95)
    return file.getvalue()


class Film(ExitStack):
    """Its file appears as it is closed, if it has had a frame. One that `is_dated` replaces no earlier run's."""

    def __init__(self, folder: Path | None, clip: Path, model: Model, is_dated: bool) -> None:
        super().__init__()
        self._clip = clip.with_name(clip.name + time.strftime("-%Y%m%d-%H%M%S")) if is_dated else clip
        self._folder, self._footage = folder, Footage(model)
        self._write: Callable[[Pixels, float], None] | None = None

    def add(self, picture: bytes, seconds: float, views: Sequence[Prediction], camera: Camera | None) -> None:
        if self._write is None:
            assert self._folder
            outputs, origin = Outputs(self._folder), one_name(self._clip, self._folder)
            target = outputs.claim(self._folder / named_after(self._clip, ".mp4"), origin)
            self._write = self.enter_context(writing_video(self.enter_context(outputs.writing(target, origin))))
        canvas = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR_RGB)
        self._write(self._footage.drawn(canvas, views, camera), seconds)
