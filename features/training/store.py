"""A GPU learns many times faster than CPUs can make samples, so they are kept on it, and each is drawn many times."""

import queue
import threading
from collections.abc import Generator, Iterator, Sequence

import torch

Columns = Sequence[torch.Tensor]  # a batch, with a row for each sample
MOST_DRAWS_A_SAMPLE = 12
MOST_KEPT, SHARE_OF_MEMORY = 400_000, 0.25


def redrawn(fresh: Iterator[Columns], target: torch.device) -> Generator[Columns]:
    """Batches as large as the fresh ones, drawn at random from the latest samples."""
    arrivals, stopping = queue.Queue[Columns | BaseException](64), threading.Event()
    threading.Thread(target=_read_ahead, args=(fresh, arrivals, stopping), daemon=True).start()
    store, made, drawn = list[torch.Tensor](), 0, 0
    try:
        while True:
            while not arrivals.empty() or drawn >= MOST_DRAWS_A_SAMPLE * made:
                if isinstance(columns := arrivals.get(), BaseException):
                    raise columns
                store, size = store or _empty_store(columns, target), len(columns[0])
                for kept, column in zip(store, columns, strict=True):
                    kept[made % len(kept) :][:size].copy_(column, non_blocking=True)
                made += size
            rows = torch.randint(min(made, len(store[0])), (size,), device=target)
            yield [kept[rows] for kept in store]
            drawn += size
    finally:
        stopping.set()


def _read_ahead(fresh: Iterator[Columns], arrivals: queue.Queue, stopping: threading.Event) -> None:
    try:
        for batch in fresh:
            while arrivals.full() and not stopping.wait(0.05):
                pass
            if stopping.is_set():
                return
            arrivals.put(batch)
    except BaseException as error:  # whatever it is, training must not wait for ever
        arrivals.put(error)


def _empty_store(columns: Columns, target: torch.device) -> list[torch.Tensor]:
    size, room = len(columns[0]), torch.cuda.mem_get_info(target)[0] * SHARE_OF_MEMORY if target.type == "cuda" else 1e8
    batches = max(min(int(room / sum(column.nbytes for column in columns)), MOST_KEPT // size), 1)
    return [torch.empty(batches * size, *column.shape[1:], dtype=column.dtype, device=target) for column in columns]
