"""Dynamic batching: what arrives while every core is busy is done together. Nothing waits for a batch to fill."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from viewpoint.running.parallel import core_count, threads_for_one


class Batcher[Item, Result]:
    """`work` takes a batch and how many threads it may use, and gives a result or an exception for each item."""

    def __init__(self, work: Callable[[list[Item], int], list[Result | Exception]], size: int) -> None:
        self._work, self._size, self._cores = work, size, core_count()
        self._pool, self._lock = ThreadPoolExecutor(self._cores), threading.Lock()
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._busy = 0

    def submit(self, item: Item) -> Future[Result]:
        future = Future[Result]()
        future.set_running_or_notify_cancel()  # so that it cannot be cancelled under its batch
        self._waiting.append((item, future))
        self._pool.submit(self._run_batch)
        return future

    def _run_batch(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            # Shared out among the idle cores. A lone item gets them all.
            count = min(-(-len(self._waiting) // (self._cores - self._busy)), self._size)
            threads = threads_for_one() if len(self._waiting) == 1 and not self._busy else 1
            batch = [self._waiting.popleft() for _ in range(count)]
            self._busy += 1
        try:
            results = self._work([item for item, _ in batch], threads)
        except Exception as error:  # each caller raises it, where otherwise all would wait for ever
            results = [error] * len(batch)
        with self._lock:
            self._busy -= 1
        for (_, future), result in zip(batch, results, strict=True):
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
