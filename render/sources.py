"""Finding CAD files, and the files that they need."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PureWindowsPath

from viewpoint.errors import SvpError
from viewpoint.running.folders import walk
from viewpoint.running.terminal import log

USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
SUFFIXES = (".blend", ".gltf", ".glb", ".obj", ".fbx", ".dae", ".stl", ".ply", *USD_SUFFIXES)
UNREAD_SUFFIXES = (".3ds", ".max", ".c4d", ".ma", ".mb", ".skp", ".step", ".stp", ".iges", ".igs")
ARCHIVE_SUFFIXES = (".zip", ".rar", ".7z")
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".webp", ".dds", ".exr"}
LEVELS_UP, MOST_FOLDERS = 2, 500


def find_cad_files(cad: Path) -> dict[str, Path]:
    """The files under a folder (or the one file) by model name: the path, less its suffix if that is enough."""
    if not cad.exists():
        raise SvpError(f"{cad}: no such file or folder")
    root, paths = (cad, sorted(_files_under(cad))) if cad.is_dir() else (cad.parent, [cad])
    found = [path.relative_to(root) for path in paths if path.suffix.lower() in SUFFIXES]
    if others := [path for path in paths if path.suffix.lower() in UNREAD_SUFFIXES + ARCHIVE_SUFFIXES]:
        log.warning("left out %d files that need unpacking or converting, such as %s", len(others), others[0])
    if not found:
        raise SvpError(f"{cad}: no CAD files here ({' '.join(SUFFIXES)}); put yours in, or make some with `make cars`")
    uses = Counter([*found, *(path.with_suffix("") for path in found)])
    return {
        (path if uses[path.with_suffix("")] > 1 else path.with_suffix("")).as_posix(): root / path for path in found
    }


def find_textures(source: Path, wanted: Iterable[str]) -> dict[str, Path]:
    """Look near a CAD file for images, by file name in any letter case, and failing that in another image format."""
    if not (names := {path: PureWindowsPath(path.lower().replace("%20", " ")) for path in wanted}):
        return {}
    images = [path for path in _neighbours(source.resolve()) if path.suffix.lower() in IMAGE_SUFFIXES]
    by_name = {path.name.lower(): path for path in reversed(images)}
    by_stem = {path.name.lower().split(".")[0]: path for path in reversed(images)}
    found = {path: by_name.get(name.name) or by_stem.get(name.stem) for path, name in names.items()}
    return {path: image for path, image in found.items() if image}


def _neighbours(source: Path) -> Iterator[Path]:
    """Nearest first. A folder with another model in it holds that model's textures, so it is passed over."""
    yield from _files_under(searched := source.parent, MOST_FOLDERS)
    for parent in source.parents[1 : 1 + LEVELS_UP]:
        entries = sorted(parent.iterdir()) if os.access(parent, os.R_OK) else []
        yield from (entry for entry in entries if entry.is_file())
        for folder in entries[:MOST_FOLDERS]:
            if folder != searched and folder.is_dir() and _sounds_like_textures(folder):
                files = list(_files_under(folder, MOST_FOLDERS))
                yield from [] if any(path.suffix.lower() in SUFFIXES for path in files) else files
        searched = parent


def _sounds_like_textures(folder: Path) -> bool:
    return any(word in folder.name.lower() for word in ("tex", "mat", "map", "image", "img", "skin", "asset", "media"))


def _files_under(root: Path, most_folders: int | None = None) -> Iterator[Path]:
    return (path for _, files in islice(walk(root), most_folders) for path in files)
