"""Finding CAD files, and the files that they need."""

import filecmp
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path, PureWindowsPath

from render import archives
from viewpoint.errors import SvpError, message_of
from viewpoint.running.folders import walk
from viewpoint.running.terminal import log

USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
STEP_SUFFIXES = (".step", ".stp")
SUFFIXES = (".blend", ".gltf", ".glb", ".obj", ".fbx", ".dae", ".stl", ".ply", ".off", *USD_SUFFIXES, *STEP_SUFFIXES)
UNREAD_SUFFIXES = (".3ds", ".max", ".c4d", ".ma", ".mb", ".skp", ".iges", ".igs", ".rar", ".7z")
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".webp", ".dds", ".exr"}
LEVELS_UP, MOST_FOLDERS = 2, 500


@dataclass(frozen=True)
class CadFile:
    name: str  # of its model
    location: Path  # as the user knows it, which may lead through an archive
    path: Path  # where it can be read


def find_cad_files(cad: Path) -> dict[str, Path]:
    """The models and archives under a folder (or the one file) by name: the path, less its suffix if that is enough."""
    if not cad.exists():
        raise SvpError(f"{cad}: no such file or folder")
    root, paths = (cad, sorted(_files_under(cad, on_error=_warn_of))) if cad.is_dir() else (cad.parent, [cad])
    if others := [path for path in paths if path.suffix.lower() in UNREAD_SUFFIXES]:
        log.warning("left out %d files that need unpacking or converting, such as %s", len(others), others[0])
    zipped = {path.relative_to(root).as_posix(): path for path in paths if path.suffix.lower() == archives.SUFFIX}
    if not (found := _name_models(root, paths) | zipped):
        raise SvpError(f"{cad}: no CAD files here ({' '.join(SUFFIXES)}); put yours in, or make some with `make cars`")
    return found


def open_archives(found: dict[str, Path], scratch: Path) -> tuple[list[CadFile], dict[Path, str]]:
    """The models, with archives unpacked into `scratch`, and why any archive cannot be."""
    zipped = {name: path for name, path in found.items() if path.suffix.lower() == archives.SUFFIX}
    loose = [CadFile(name, path, path) for name, path in found.items() if name not in zipped]
    files, failures = list(loose), dict[Path, str]()
    for number, (name, archive) in enumerate(zipped.items()):
        root = scratch / str(number)  # apart, so that none takes another's textures
        causes = archives.unpack(archive, root / name, SUFFIXES)
        failures |= {archive / folder.relative_to(root / name): cause for folder, cause in causes.items()}
        if not (models := _name_models(root, sorted(_files_under(root)))) and not causes:
            log.warning("left out %s, which holds no CAD file that SVP reads", archive)
        for model, path in models.items():
            if not any(_is_copy(file.path, path) for file in loose):  # the user has unpacked it already
                files.append(CadFile(model, archive / path.relative_to(root / name), path))
    return files, failures


def _name_models(root: Path, paths: list[Path]) -> dict[str, Path]:
    found = _without_spare_steps([path.relative_to(root) for path in paths if path.suffix.lower() in SUFFIXES])
    uses = Counter([*found, *(path.with_suffix("") for path in found)])
    names = (path if uses[path.with_suffix("")] > 1 else path.with_suffix("") for path in found)
    return {name.as_posix(): root / path for name, path in zip(names, found, strict=True)}


def _without_spare_steps(paths: list[Path]) -> list[Path]:
    """A STEP file gives way to a mesh of its name, and is left out where OpenCASCADE is not installed."""
    meshes = [path for path in paths if path.suffix.lower() not in STEP_SUFFIXES]
    converted = {path.with_suffix("") for path in meshes}
    steps = [path for path in paths if path.with_suffix("") not in converted]
    if steps and find_spec("cascadio") is None:
        remedy = "run `make install`, or pip install '.[step]'"
        log.warning("left out %d STEP files, such as %s: to read them, %s", len(steps), steps[0], remedy)
        return meshes
    return sorted(meshes + steps)


def _is_copy(first: Path, second: Path) -> bool:
    return first.name == second.name and os.access(first, os.R_OK) and filecmp.cmp(first, second, shallow=False)


def _warn_of(error: OSError) -> None:
    log.warning("left out %s", message_of(error))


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
    # Model sites put the textures in the outer of two archives.
    unpacked = [level for level, parent in enumerate(source.parents) if parent.suffix.lower() == archives.SUFFIX]
    for parent in source.parents[1 : 1 + max([LEVELS_UP, *unpacked])]:
        entries = sorted(parent.iterdir()) if os.access(parent, os.R_OK) else []
        yield from (entry for entry in entries if entry.is_file())
        for folder in entries[:MOST_FOLDERS]:
            if folder != searched and folder.is_dir() and _sounds_like_textures(folder):
                files = list(_files_under(folder, MOST_FOLDERS))
                yield from [] if any(path.suffix.lower() in SUFFIXES for path in files) else files
        searched = parent


def _sounds_like_textures(folder: Path) -> bool:
    return any(word in folder.name.lower() for word in ("tex", "mat", "map", "image", "img", "skin", "asset", "media"))


def _files_under(
    root: Path, most_folders: int | None = None, on_error: Callable[[OSError], None] | None = None
) -> Iterator[Path]:
    return (path for _, files in islice(walk(root, on_error), most_folders) for path in files)
