"""`make bench`: each piece of work beside its baseline, on the same cores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    baseline: float  # seconds
    ours: float
    note: str = ""

    def __str__(self) -> str:
        times = f"{1000 * self.baseline:,.2f} ms | {1000 * self.ours:,.2f} ms"
        return f"| {self.work} | {times} | {self.baseline / self.ours:.2f} | {self.note} |"
