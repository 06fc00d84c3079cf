"""Which shards a job needs, and which of a folder's files already are those shards."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from render.keypoints import Points, read_keypoint_file
from render.orientation import Orientation
from render.recognition import recogniser_path
from render.settings import Engine, RenderSettings
from render.shard import Header, Shard, shard_paths
from render.sources import CadFile, find_textures
from viewpoint.errors import SvpError
from viewpoint.formats.bop import stated_symmetries
from viewpoint.geometry.symmetries import Symmetries
from viewpoint.running.outputs import Outputs

# Raise this when the engines' pictures change, so that older renders count as stale.
APPEARANCE = 1
# About half a minute of raster work, which dwarfs starting Blender, and two minutes of Cycles.
MOST_VIEWS_A_SHARD = {Engine.RASTER: 1890, Engine.CYCLES: 180}
STALE_FOLDER = "stale"
WORK_FOLDER = ".svp-work"
SHARD_NAME = re.compile(r".*\.[0-9a-f]{12}\.\d{3,}\.h5", re.DOTALL)


@dataclass(frozen=True)
class ShardTask:
    """Its paths are absolute, so that it means the same on any machine that shares the folders."""

    source: Path
    location: Path  # of the source, for messages
    target: Path
    settings: RenderSettings
    header: Header  # complete but for the linked files and the findings, which only Blender can give
    keypoints: Points  # from the file beside the source
    orientation: Orientation | None  # if the user has stated it
    recogniser: Path | None
    symmetries: Symmetries | None = None  # of an exact object, if they are stated

    @property
    def prepared(self) -> Path:
        return self.target.parent / WORK_FOLDER / f"{self.header.fingerprint}.npz"

    def is_done_by(self, path: Path) -> bool:
        try:
            found = Shard.open(path).header
        except SvpError:
            return False
        return replace(found, linked_sha256={}, findings={}) == self.header and self.has_unchanged(found.linked_sha256)

    def has_unchanged(self, linked: dict[str, str | None]) -> bool:
        now = hash_linked_files(self.source, [self.source.resolve().parent / name for name in linked])
        missing = [name for name, digest in linked.items() if digest is None and Path(name).suffix.lower() != ".mtl"]
        return now == linked and not find_textures(self.source, missing)


def plan_model(
    file: CadFile, folder: Path, settings: RenderSettings, orientation: Orientation | None = None
) -> list[ShardTask]:
    name, source, folder = file.name, file.path.absolute(), folder.absolute()
    recogniser = recogniser_path(settings.orient_with)
    # Only its name: rebuilding a recogniser does not turn the models that it has seen round.
    stored = json.loads(json.dumps(settings.stored | {"orient_with": Path(settings.orient_with).name}))
    digest, total, keypoints = _sha256(source), settings.view_count, read_keypoint_file(source)
    inputs = [APPEARANCE, name, digest, stored, keypoints, str(orientation)]
    if symmetries := stated_symmetries(source) if settings.exact else None:
        inputs.append(vars(symmetries))
    fingerprint = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:12]
    count = -(-total // MOST_VIEWS_A_SHARD[settings.engine])
    starts = [total * index // count for index in range(count + 1)]
    return [
        ShardTask(
            source,
            file.location.absolute(),
            folder / f"{source.stem[:50]}.{fingerprint}.{index:03}.h5",
            settings,
            Header(name, digest, {}, stored, fingerprint, starts[index], starts[index + 1] - starts[index], total),
            keypoints,
            orientation,
            recogniser,
            symmetries,
        )
        for index in range(count)
    ]


def set_aside_stale(folder: Path, tasks: Sequence[ShardTask]) -> int:
    """Move shards that the job does not want into a subfolder, and bring back those it does. Returns how many left.

    Nothing is deleted: a mistyped option must not cost a night's renders.
    """
    stale, wanted, moved = folder / STALE_FOLDER, {task.target for task in tasks}, 0
    for path in shard_paths(folder):
        # What has a shard's name and no header is most likely a damaged shard, but may be the user's.
        readable = _is_shard(path)
        if (readable and path not in wanted) or (not readable and SHARD_NAME.fullmatch(path.name)):
            stale.mkdir(exist_ok=True)
            namesake = stale / path.name
            path.replace(namesake if readable and _is_shard(namesake) else Outputs(stale).claim(namesake, path.name))
            moved += 1
    for task in tasks:
        if not task.target.exists() and task.is_done_by(stale / task.target.name):
            (stale / task.target.name).replace(task.target)
    return moved


def hash_linked_files(source: Path, paths: Sequence[Path]) -> dict[str, str | None]:
    resolved = (path.resolve() for path in paths)
    folder = source.parent.resolve()
    return {os.path.relpath(path, folder): _sha256(path) if path.is_file() else None for path in resolved}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_shard(path: Path) -> bool:
    try:
        Shard.open(path)
    except SvpError:
        return False
    return True
