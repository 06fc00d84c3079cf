"""Which shards of a folder can be read to the end. One is read again only when its file has changed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from render.shard import Shard
from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import core_count, map_in_order

RECORD = ".svp-intact"


def find_damaged(folder: Path, shards: Iterable[Path]) -> set[Path]:
    """Among shards in the folder. The others are recorded as intact."""
    record, shards = _read_record(folder), list(shards)
    unknown = [path for path in shards if record.get(path.name) != _stamp(path)]
    outcomes = zip(unknown, map_in_order(_is_intact, unknown, core_count()), strict=True)
    damaged = {path for path, intact in outcomes if not intact}
    record_intact(folder, set(shards) - damaged)
    return damaged


def record_intact(folder: Path, shards: Iterable[Path]) -> None:
    if (record := {path.name: _stamp(path) for path in shards}) != _read_record(folder):
        with atomic_path(folder / RECORD) as partial:
            partial.write_text(json.dumps(record))


def _read_record(folder: Path) -> dict[str, list[int]]:
    with suppress(OSError, ValueError):
        return dict(json.loads((folder / RECORD).read_bytes()))
    return {}


def _stamp(path: Path) -> list[int]:
    """Copying tools put the time of modification back, but cannot set the time of change."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _is_intact(path: Path) -> bool:
    try:
        shard = Shard.open(path)
        for name in ("viewpoints", "projections", "boxes"):
            shard.read(name)
        shard.mesh()
        shard.keypoints()
        for _ in shard.layers(range(shard.header.view_count)):
            pass
    except SvpError:
        return False
    return True
