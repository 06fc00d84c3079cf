"""Work spread over threads. The heavy calls (ONNX Runtime, decoders) release the interpreter."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from itertools import chain, islice

from viewpoint.errors import SvpError

MOST_THREADS_AN_ITEM = 8
# Set on a thread that is itself one of many, as a Dask worker's is.
ONE_CORE = ContextVar("ONE_CORE", default=False)


def core_count() -> int:
    """The cores that this process may use."""
    if ONE_CORE.get():
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_for_one() -> int:
    return min(core_count(), MOST_THREADS_AN_ITEM)


def gpu_number(device: str) -> int | None:
    """Of 'cuda' or 'cuda:N'. None for 'cpu'."""
    if not (found := re.fullmatch(r"(cpu)|cuda(?::(\d+))?", device.lower())):
        raise SvpError(f"no device is named '{device}': choose cpu, cuda or cuda:N")
    return None if found[1] else int(found[2] or 0)


def batched[Item](items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def spread[Item, Result](work: Callable[[Item, int], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`work` is told how many threads it may use. An item a core is fastest, but a lone item gets several."""
    remaining = iter(items)
    if len(first := list(islice(remaining, 2))) < 2:
        return (work(item, threads_for_one()) for item in first)
    return map_in_order(lambda item: work(item, 1), chain(first, remaining), core_count())


def spread_batches[Item, Result](
    work: Callable[[list[Item], int], Result], items: Iterable[Item], size: int
) -> Iterator[Result]:
    """As `spread`, in batches of at most `size`. They are smaller where that keeps every core busy."""
    cores = core_count()
    rounds = batched(items, cores * size)
    return spread(work, (batch for items in rounds for batch in batched(items, -(-len(items) // cores))))


def map_in_order[Item, Result](work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Like `map`, with at most two results a worker waiting, so memory stays flat."""
    pool = ThreadPoolExecutor(workers)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            while waiting and (len(waiting) >= 2 * workers or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
