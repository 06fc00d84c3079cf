"""Runs a model's encoder with ONNX Runtime. docs/formats.md lists its inputs and outputs."""

import numpy as np

from predict.runtime import open_session
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

CROPS, ASPECTS, EMBEDDING = "crops", "aspects", "embedding"
# A trained encoder scores so many bins of azimuth, elevation and tilt, of these widths. Bin 0 is centred on 0.
BINS, BIN_WIDTHS = 360, (1.0, 0.5, 0.5)

Outputs = dict[str, Floats]


class Encoder:
    """Safe to call from several threads."""

    def __init__(self, onnx: bytes, threads: int = 1, device: str = "cpu") -> None:
        self._session = open_session(onnx, threads, device)
        self._names = [output.name for output in self._session.get_outputs()]
        self._trained = len(self._session.get_inputs()) > 1

    def __call__(self, crop: Pixels, aspect: float = 1.0, category: int = 0) -> Outputs:
        """`aspect` is the box's width over its height."""
        # One crop at a time: an int8 encoder scales a batch as a whole, so its crops would affect each other.
        inputs = {CROPS: crop[None]} | ({ASPECTS: np.array([aspect], np.float32)} if self._trained else {})
        own = (0, category) if self._trained else 0
        return {name: values[own] for name, values in zip(self._names, self._session.run(None, inputs), strict=True)}
