"""What was decided about a CAD model on the way to its renders. Its shards store it as `findings`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from render.orientation import FILE_NAME, Orientation
from render.recognition import Basis
from render.settings import Engine
from render.shard import Header
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.running.terminal import log

EXPLANATIONS = {
    Basis.STATED: f"as {FILE_NAME} says",
    Basis.RECOGNISED: "recognised",
    Basis.ASSUMED: "the file's own axes, unchecked",
    Basis.UNRECOGNISED: "the file's own axes, unchecked: it is not recognised as a vehicle",
    Basis.DOUBTFUL: "only a guess, so `make renders` leaves it out",
}


@dataclass(frozen=True)
class ImportReport:
    up: str
    front: str
    turn: float
    basis: Basis
    score: float | None  # the recogniser's
    engine: Engine
    removed: list[str]
    spec: dict[str, Any] = field(default_factory=dict)  # read it through `Shard.spec`
    unreadable: list[str] = field(default_factory=list)  # textures
    origin: Sequence[float] = (0, 0, 0)  # the point of the file at the mesh's origin

    @property
    def orientation(self) -> Orientation:
        return Orientation(self.up, self.front, self.turn)

    def __str__(self) -> str:
        return f"{self.orientation} ({EXPLANATIONS[self.basis]})"


def log_reports(headers: Sequence[Header]) -> None:
    """One header for each model."""
    unrecognised = []
    for header in headers:
        report = ImportReport(**header.findings)
        if (spec := ObjectSpec(**report.spec)).exact:
            log.info("%s: %s", header.cad, spec.symmetries)
        elif report.basis == Basis.UNRECOGNISED:
            unrecognised.append(header.cad)
        elif report.basis == Basis.RECOGNISED and report.orientation != Orientation():
            log.info("%s: turned, as it stood with %s", header.cad, report.orientation)
        for remark in remarks(header):
            log.warning("%s: %s", header.cad, remark)
    if unrecognised:
        log.warning(
            "not recognised as vehicles, so taken to be Z up with the nose to -Y, unchecked: %s. "
            "`make check` shows them; --orient-with or %s can set them right",
            ", ".join(unrecognised),
            FILE_NAME,
        )


def remarks(header: Header) -> list[str]:
    """What a user should know about a model's renders, its orientation aside."""
    report, found = ImportReport(**header.findings), []
    if missing := [name for name, digest in header.linked_sha256.items() if digest is None]:
        found.append(f"rendered without {', '.join(missing)}, which cannot be found")
    if report.unreadable:
        found.append(f"rendered without {', '.join(report.unreadable)}, which is damaged or not a picture")
    if report.engine != header.settings["engine"]:
        found.append("rendered with the slower cycles engine, as raster would draw it wrongly")
    return found + [f"rendered without {part}" for part in report.removed]
