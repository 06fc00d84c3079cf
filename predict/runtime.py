"""ONNX Runtime sessions, on the CPU or on a GPU."""

import ctypes
import os
import threading
import weakref

import onnxruntime

from viewpoint.errors import SvpError, cause_of
from viewpoint.running.parallel import gpu_number

CUDA = "CUDAExecutionProvider"
onnxruntime.disable_telemetry_events()  # for a program that imported it before SVP could set its switch


class Sessions:
    """A graph that is loaded once for each number of threads that is asked of it. `name` is for messages."""

    def __init__(self, onnx: bytes, name: str, device: str = "cpu") -> None:
        self._onnx, self._name, self._device, self.gpu = onnx, name, device, gpu_number(device)
        self._loaded: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()
        _ALIVE.add(self)
        if self.gpu is not None:
            self(1)  # so that an absent GPU is reported now

    def __call__(self, threads: int) -> onnxruntime.InferenceSession:
        threads = threads if self.gpu is None else 1
        with self._lock:
            if threads not in self._loaded:
                self._loaded[threads] = self._load(threads)
            return self._loaded[threads]

    def _load(self, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # failures reach us as exceptions
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to the search
        provider, fault = "CPUExecutionProvider", f"{self._name} does not load"
        if self.gpu is not None:
            provider, fault = CUDA, f"--device {self._device} cannot be used"
            if CUDA not in onnxruntime.get_available_providers():
                raise SvpError(f"{fault}: this ONNX Runtime is built for the CPU; `make install-cuda` swaps it")
            onnxruntime.preload_dlls()
        choice = {} if self.gpu is None else {"device_id": self.gpu}
        try:
            session = onnxruntime.InferenceSession(self._onnx, options, [provider], [choice], enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise SvpError(f"{fault}: {cause_of(error)}") from error
        if provider not in session.get_providers():  # it would go on with the CPU
            raise SvpError(f"{fault}: ONNX Runtime finds no such GPU, or not CUDA's libraries")
        return session

    def abandon(self) -> None:
        """A fork has none of its parent's threads, and would wait for them for ever if it used or freed a session."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._loaded))
        self._loaded, self._lock = {}, threading.Lock()


def _abandon_all() -> None:
    for sessions in _ALIVE:
        sessions.abandon()


_ALIVE = weakref.WeakSet[Sessions]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_all)
