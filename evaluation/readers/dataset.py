"""What every reader gives."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from viewpoint.formats.labels import Label


class Subset(StrEnum):
    ALL = "all"
    VISIBLE = "visible"  # neither occluded nor truncated
    OCCLUDED = "occluded"

    def holds(self, label: Label) -> bool:
        occluded = label.occluded not in {"", "0"}
        return {Subset.VISIBLE: not (occluded or label.truncated), Subset.OCCLUDED: occluded}.get(self, True)


@dataclass(frozen=True)
class Dataset:
    name: str
    labels: list[Label]
    ignored: list[Label] = field(default_factory=list)  # a detection of one of these is neither right nor wrong
    photos: list[Path] = field(default_factory=list)  # all of them, with an object or without
