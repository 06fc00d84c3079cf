"""Classes of object are subfolders of the CAD folder."""

from collections.abc import Sequence

from render.shard import Shard
from viewpoint.errors import SvpError

Categories = dict[str, list[Shard]]


def by_category(shards: Sequence[Shard], names: Sequence[str]) -> Categories:
    """With no names, all are in one category, whose name is empty."""
    categories = {
        name: [shard for shard in shards if shard.header.cad.lower().startswith(f"{folder}/")]
        for folder, name in {name.strip("/").lower(): name.strip("/") for name in names}.items()
    }
    for name in (name for name, members in categories.items() if not members):
        raise SvpError(f"--category {name}: none of the rendered CAD models is in a subfolder of that name")
    return categories or {"": list(shards)}


def top_folders(shards: Sequence[Shard]) -> list[str]:
    """None, unless every CAD model is in one."""
    folders = [folder_of(shard.header.cad) for shard in shards]
    return folders if all(folders) else []


def folder_of(cad: str) -> str:
    """The top folder, if it is in one."""
    return cad.partition("/")[0] if "/" in cad else ""
