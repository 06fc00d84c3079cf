"""Batches for a GPU, which learns many times faster than CPUs can make samples.

So the samples are kept on it, and each is drawn several times, shifted and toned anew.
"""

import queue
import threading
from collections.abc import Generator, Iterator

import torch
from torch.nn import functional

from features.synthesis.samples import MASK_SIZE, Sample

Batch = tuple[Sample, torch.Tensor]  # stacked samples, and their categories
MOST_DRAWS_A_SAMPLE = 12
MOST_KEPT, SHARE_OF_MEMORY = 400_000, 0.25
LARGEST_SHIFT = 3  # pixels


def replayed(fresh: Iterator[Batch], target: torch.device) -> Generator[Batch, None, None]:
    arrivals, stopping = queue.Queue[Batch | BaseException](64), threading.Event()
    threading.Thread(target=_read_ahead, args=(fresh, arrivals, stopping), daemon=True).start()
    store, made, drawn = list[torch.Tensor](), 0, 0
    try:
        while True:
            while not arrivals.empty() or drawn >= MOST_DRAWS_A_SAMPLE * made:
                if isinstance(arrival := arrivals.get(), BaseException):
                    raise arrival
                columns = [torch.as_tensor(column) for column in (*arrival[0][:-1], arrival[1])]
                store, size = store or _empty_store(columns, target), len(columns[0])
                for kept, column in zip(store, columns, strict=True):
                    kept[made % len(kept) :][:size].copy_(column, non_blocking=True)
                made += size
            rows = torch.randint(min(made, len(store[0])), (size,), device=target)
            *parts, categories = (kept[rows] for kept in store)
            yield _varied(Sample._make([*parts, ()])), categories
            drawn += size
    finally:
        stopping.set()


def _read_ahead(fresh: Iterator[Batch], arrivals: queue.Queue, stopping: threading.Event) -> None:
    try:
        for batch in fresh:
            while arrivals.full() and not stopping.wait(0.05):
                pass
            if stopping.is_set():
                return
            arrivals.put(batch)
    except BaseException as error:  # whatever it is, training must not wait for ever
        arrivals.put(error)


def _empty_store(columns: list[torch.Tensor], target: torch.device) -> list[torch.Tensor]:
    size, room = len(columns[0]), torch.cuda.mem_get_info(target)[0] * SHARE_OF_MEMORY if target.type == "cuda" else 1e8
    batches = max(min(int(room / sum(column.nbytes for column in columns)), MOST_KEPT // size), 1)
    return [torch.empty(batches * size, *column.shape[1:], dtype=column.dtype, device=target) for column in columns]


def _varied(batch: Sample) -> Sample:
    crops, mask, keypoints = (torch.as_tensor(column) for column in (batch.crop, batch.mask, batch.keypoints))
    side, shift = crops.shape[1], torch.randint(-LARGEST_SHIFT, LARGEST_SHIFT + 1, (2,)).tolist()
    planes = _shifted(crops.permute(0, 3, 1, 2).float(), *shift)
    saturation, gain, veil = torch.randn(3, len(crops), 1, 1, 1, device=crops.device)
    toned = torch.lerp(planes.mean(1, keepdim=True), planes, 1 + 0.2 * saturation) * (1 + 0.1 * gain) + 6 * veil
    for axis, pixels in enumerate(shift):
        keypoints[..., axis] += pixels / side
    mask = _shifted(mask[:, None], *(round(pixels * MASK_SIZE / side) for pixels in shift))[:, 0]
    return Sample._make([toned.clamp(0, 255).permute(0, 2, 3, 1), *batch[1:4], mask, keypoints, ""])


def _shifted(planes: torch.Tensor, right: int, down: int) -> torch.Tensor:
    return functional.pad(planes, (right, -right, down, -down), "replicate")
