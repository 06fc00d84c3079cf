"""Runs a model's encoder with ONNX Runtime."""

import numpy as np
import onnxruntime

from viewpoint.angles import Floats
from viewpoint.crop import Pixels

INPUT, OUTPUT = "crops", "embedding"


class Encoder:
    """Safe to call from several threads."""

    def __init__(self, onnx: bytes, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # failures reach us as exceptions
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to the search
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    def __call__(self, crop: Pixels) -> Floats:
        # One crop at a time: an int8 encoder scales a batch as a whole, so its crops would affect each other.
        return np.asarray(self._session.run([OUTPUT], {INPUT: crop[None]})[0][0])
