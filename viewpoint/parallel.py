"""Work spread over threads. The heavy calls (Blender, torch, ONNX Runtime, decoders) release the interpreter."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from typing import TypeVar

from viewpoint.terminal import Advance, progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Like `map`, with at most two results a worker waiting, so memory stays flat."""
    pool = ThreadPoolExecutor(workers)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) >= 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_tasks(
    title: str, work: Callable[[Item, Advance], object], tasks: Iterable[Item], total: int, workers: int
) -> None:
    """Run tasks under a progress bar. After an error or Ctrl-C, those running end when they next report progress."""
    stopping = threading.Event()
    with progress_bar(title, total) as count_done:

        def advance(count: int) -> None:
            if stopping.is_set():
                raise CancelledError
            count_done(count)

        pool = ThreadPoolExecutor(workers)
        try:
            for future in as_completed([pool.submit(work, task, advance) for task in tasks]):
                future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
