"""Classes of object are subfolders of the CAD folder."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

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


def by_object(shards: Sequence[Shard]) -> Categories:
    """Each exact object is named like its file, and with its folder only where that is needed."""
    by_cad = {cad: list(parts) for cad, parts in groupby(shards, lambda shard: shard.header.cad)}
    uses = Counter(cad.rpartition("/")[2].lower() for cad in by_cad)
    names = [cad if uses[(stem := cad.rpartition("/")[2]).lower()] > 1 else stem for cad in by_cad]
    for name in (name for name, count in Counter(map(str.lower, names)).items() if count > 1):
        raise SvpError(f"two objects are named {name}, in any letter case; rename one of their CAD files")
    return dict(zip(names, by_cad.values(), strict=True))


def top_folders(shards: Sequence[Shard]) -> list[str]:
    """None, unless every CAD model is in one."""
    folders = [folder_of(shard.header.cad) for shard in shards]
    return folders if all(folders) else []


def folder_of(cad: str) -> str:
    """The top folder, if it is in one."""
    return cad.partition("/")[0] if "/" in cad else ""
