"""ONNX Runtime sessions, on the CPU or on a GPU."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

import onnxruntime

from viewpoint.errors import SvpError, cause_of
from viewpoint.running.parallel import gpu_number

CUDA = "CUDAExecutionProvider"
Network = TypeVar("Network")


def open_session(onnx: bytes, threads: int, device: str = "cpu") -> onnxruntime.InferenceSession:
    """A GPU that is asked for and absent is an error. ONNX Runtime itself would go on with the CPU."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures reach us as exceptions
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to the search
    if (gpu := gpu_number(device)) is None:
        return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    if CUDA not in onnxruntime.get_available_providers():
        raise SvpError(f"--device {device}: this ONNX Runtime is built for the CPU; `make install-cuda` swaps it")
    from predict.widening import in_float

    onnxruntime.preload_dlls()
    try:
        providers = [(CUDA, {"device_id": gpu})]
        session = onnxruntime.InferenceSession(in_float(onnx), options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        raise SvpError(f"--device {device}: ONNX Runtime cannot use that GPU: {cause_of(error)}") from error
    if CUDA not in session.get_providers():
        raise SvpError(f"--device {device}: ONNX Runtime finds no such GPU, or not CUDA's libraries")
    return session


class ByThreads(Generic[Network]):
    """A network that is loaded once for each number of threads that is asked of it."""

    def __init__(self, load: Callable[[int], Network]) -> None:
        self._load, self._lock = load, threading.Lock()
        self._loaded: dict[int, Network] = {}

    def __call__(self, threads: int) -> Network:
        with self._lock:
            if threads not in self._loaded:
                self._loaded[threads] = self._load(threads)
            return self._loaded[threads]
