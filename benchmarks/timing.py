"""Time a command as a user runs it."""

import resource
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Run:
    seconds: float
    core_seconds: float
    peak_bytes: int  # resident, summed over the command and all its workers

    def __str__(self) -> str:
        took = f"{self.seconds:,.1f} s ({self.core_seconds:,.0f} core-seconds)"
        return f"{took}, peak memory {self.peak_bytes / 1e6:,.0f} MB"


def timed(*command: object) -> Run:
    start, used, peak = time.perf_counter(), _core_seconds(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while True:
        try:
            status = process.wait(timeout=0.25)
            break
        except psutil.TimeoutExpired:
            peak = max(peak, sum(map(_resident, [process, *process.children(recursive=True)])))
    if status:
        raise SystemExit(f"{command} failed")
    return Run(time.perf_counter() - start, _core_seconds() - used, peak)


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """After one run to warm up."""
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats + 1)[1:])


def megabytes(*paths: Path) -> str:
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB"


def _core_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
