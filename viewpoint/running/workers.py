"""Where a list of idempotent tasks runs: on this machine's threads, or on a Dask cluster."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from viewpoint.errors import SvpError, cause_of
from viewpoint.running.terminal import Advance, log, progress_bar

CONNECT_SECONDS = 15
TASKS_AHEAD = 3  # a thread, so that one slow task leaves no worker idle


class Workers:
    """Threads here. The heavy calls (Blender, torch, decoders) release the interpreter."""

    remote = False

    def __init__(self, count: int) -> None:
        self.count = count

    def run[Task, Result](
        self,
        title: str,
        work: Callable[[Task, Advance], Result],
        tasks: Sequence[Task],
        sizes: Sequence[int],
        on_result: Callable[[Task, Result], object] = lambda task, result: None,
    ) -> None:
        """Under a progress bar. After an error or Ctrl-C, running tasks end when they next report progress."""
        with progress_bar(title, sum(sizes)) as advance, closing(self._run(work, tasks, sizes, advance)) as finished:
            for task, result in finished:
                on_result(task, result)

    def _run(self, work: Callable, tasks: Sequence, sizes: Sequence[int], count_done: Advance) -> Any:
        stopping, pool = threading.Event(), ThreadPoolExecutor(self.count)

        def advance(count: int) -> None:
            if stopping.is_set():
                raise CancelledError
            count_done(count)

        try:
            futures = {pool.submit(work, task, advance): task for task in tasks}
            yield from ((futures.pop(future), future.result()) for future in as_completed(list(futures)))
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)


class Cluster(Workers):
    """Dask runs the task of a worker that dies on another."""

    remote = True

    def __init__(self, client: Any) -> None:
        super().__init__(max(sum(client.nthreads().values()), 1))
        self._client = client

    def _run(self, work: Callable, tasks: Sequence, sizes: Sequence[int], count_done: Advance) -> Any:
        import distributed

        submit = self._client.submit
        futures = {submit(work, task, _unwatched, pure=False, priority=-n): n for n, task in enumerate(tasks)}
        with _plain_errors():
            for future in distributed.as_completed(list(futures), loop=self._client.loop):
                result, number = future.result(), futures.pop(future)
                count_done(sizes[number])
                yield tasks[number], result

    def map[Task, Result](self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """In order, for any number of tasks, as only a few are taken ahead. The workers' warnings show here."""
        waiting = deque[Any]()
        with _plain_errors():
            self._client.forward_logging(log.name, logging.WARNING)
            for number, task in enumerate(tasks):
                waiting.append(self._client.submit(work, task, pure=False, priority=-number))
                while waiting and (len(waiting) > TASKS_AHEAD * self.count or waiting[0].done()):
                    yield waiting.popleft().result()
                if number % self.count == 0:  # workers come and go
                    self.count = max(sum(self._client.nthreads().values()), 1)
            while waiting:
                yield waiting.popleft().result()


@contextmanager
def _plain_errors() -> Iterator[None]:
    import distributed

    try:
        yield
    except distributed.KilledWorker as error:
        raise SvpError("Dask's workers keep dying; their logs say why. What is finished is kept") from error
    except (CancelledError, distributed.client.ClosedClientError, distributed.comm.CommClosedError) as error:
        raise SvpError("the Dask scheduler is gone. What is finished is kept") from error


def _unwatched(count: int) -> None:
    """A remote task's progress is counted when it ends."""


@contextmanager
def start_workers(count: int, scheduler: str | None = None) -> Iterator[Workers]:
    """`count` threads, or the workers of the Dask scheduler at an address."""
    with nullcontext(Workers(count)) if scheduler is None else connect(scheduler) as workers:
        yield workers


@contextmanager
def connect(scheduler: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
        from distributed.comm import resolve_address
    except ModuleNotFoundError:
        raise SvpError("--scheduler needs Dask: in SVP's folder, run pip install '.[cluster]'") from None
    try:
        resolve_address(scheduler)  # a client that is given a malformed one hangs as it is cleared away
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SvpError(f"{scheduler}: no Dask scheduler answers: {cause_of(error)}") from error
    with client:
        threads = sum(client.nthreads().values())
        log.info("Dask at %s: %s", scheduler, f"{threads} threads" if threads else "waiting for workers")
        yield Cluster(client)
