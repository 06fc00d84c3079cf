"""Which shards a job needs, and which of a folder's files already are those shards."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from render.keypoints import Points, read_keypoint_file
from render.settings import Engine, RenderSettings
from render.shard import Header, Shard, shard_paths
from viewpoint.errors import SvpError
from viewpoint.terminal import log

# Raise this when the engines' pictures change, so that older renders count as stale.
APPEARANCE = 1
# About half a minute of raster work, which dwarfs starting Blender, and two minutes of Cycles.
MOST_VIEWS_A_SHARD = {Engine.RASTER: 1890, Engine.CYCLES: 180}
STALE_FOLDER = "stale"
OTHER_CAD_SUFFIXES = {".dae", ".fbx", ".glb", ".gltf", ".obj", ".ply", ".stl", ".usd", ".usda", ".usdc", ".usdz"}


@dataclass(frozen=True)
class ShardTask:
    source: Path
    target: Path
    settings: RenderSettings
    header: Header  # complete but for the linked files, which only Blender can list
    keypoints: Points  # from the file beside the source

    def is_done_by(self, path: Path) -> bool:
        try:
            found = Shard.open(path).header
        except SvpError:
            return False
        linked = hash_linked_files(self.source, [self.source.parent / name for name in found.linked_sha256])
        return found == replace(self.header, linked_sha256=linked)


def find_cad_files(cad: Path) -> dict[str, Path]:
    """The .blend files under a folder (or the one file), by model name."""
    if not cad.exists():
        raise SvpError(f"{cad}: no such file or folder")
    root, paths = (cad, sorted(cad.rglob("*"))) if cad.is_dir() else (cad.parent, [cad])
    found = {
        path.relative_to(root).with_suffix("").as_posix(): path
        for path in paths
        if path.suffix.lower() == ".blend" and not path.name.startswith(".") and not path.is_dir()
    }
    if others := [path for path in paths if path.suffix.lower() in OTHER_CAD_SUFFIXES]:
        log.warning("only .blend files are rendered; left out %d others, such as %s", len(others), others[0])
    if not found:
        raise SvpError(f"{cad}: no .blend files here; put yours in, or generate some with `make cars`")
    return found


def plan_model(name: str, source: Path, folder: Path, settings: RenderSettings) -> list[ShardTask]:
    stored, digest = json.loads(json.dumps(asdict(settings))), _sha256(source)
    keypoints, total = read_keypoint_file(source), settings.view_count
    fingerprint = hashlib.sha256(json.dumps([APPEARANCE, name, digest, stored, keypoints]).encode()).hexdigest()[:12]
    count = -(-total // MOST_VIEWS_A_SHARD[settings.engine])
    starts = [total * index // count for index in range(count + 1)]
    return [
        ShardTask(
            source,
            folder / f"{source.stem[:50]}.{fingerprint}.{index:03}.h5",
            settings,
            Header(name, digest, {}, stored, fingerprint, starts[index], starts[index + 1] - starts[index], total),
            keypoints,
        )
        for index in range(count)
    ]


def set_aside_stale(folder: Path, tasks: Sequence[ShardTask]) -> int:
    """Move shards that the job does not want into a subfolder, and bring back those it does. Returns how many left.

    Nothing is deleted: a mistyped option must not cost a night's renders.
    """
    stale = folder / STALE_FOLDER
    for task in tasks:
        if not task.target.exists() and task.is_done_by(stale / task.target.name):
            (stale / task.target.name).replace(task.target)
    wanted = {task.target for task in tasks}
    unwanted = [path for path in shard_paths(folder) if path not in wanted and _is_shard(path)]
    for path in unwanted:
        stale.mkdir(exist_ok=True)
        path.replace(stale / path.name)
    return len(unwanted)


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
