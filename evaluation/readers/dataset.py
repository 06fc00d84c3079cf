"""What every reader gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from viewpoint.formats.records import Annotation, Failure


class Subset(StrEnum):
    ALL = "all"
    VISIBLE = "visible"  # neither occluded nor truncated
    OCCLUDED = "occluded"

    def holds(self, label: Annotation) -> bool:
        occluded = label.occluded not in {"", "0"}
        return {Subset.VISIBLE: not (occluded or label.truncated), Subset.OCCLUDED: occluded}.get(self, True)


@dataclass(frozen=True)
class Dataset:
    name: str
    labels: list[Annotation]
    ignored: list[Annotation] = field(default_factory=list)  # a detection of one of these is neither right nor wrong
    photos: list[Path] = field(default_factory=list)  # all of them, with an object or without
    failures: list[Failure] = field(default_factory=list)  # rows that cannot be read
    camera: Path | None = None  # a camera's file, or a folder of KITTI's calibrations
    is_kitti: bool = False

    @classmethod
    def of(cls, name: str, rows: Sequence[Annotation | Failure]) -> "Dataset":
        failures = [row for row in rows if isinstance(row, Failure)]
        return cls(name, [row for row in rows if isinstance(row, Annotation)], failures=failures)
