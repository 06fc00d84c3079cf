"""Chairs, sofas and monitors from Debian's unpacked sweethome3d-furniture: furniture.py PACKAGES CAD"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

# By their names in the catalogue. The folders are named as PASCAL3D+'s classes are.
CLASSES = {
    "chair": "Chair|Armchair|(Cafe|Folding|Oak|Plastic) chair",
    "sofa": "Sofa|Sofa 3 seats|(Futon )?[Cc]ouch|(Burlap|Clear|Winchester) sofa",
    "tvmonitor": "TV|TV 16:9|Wall flat TV|Apple iMac .*",
}


def catalogue(packages: Path) -> Iterator[tuple[ZipFile, dict[str, str]]]:
    """Each piece of furniture's library, and its properties."""
    for library in map(ZipFile, sorted(packages.rglob("*.sh3f"))):
        text, pieces = library.read("PluginFurnitureCatalog.properties").decode("latin-1"), defaultdict(dict)
        for name, number, value in re.findall(r"(?m)^(\w+)#(\d+)=(.*?)\r?$", text):
            pieces[number][name] = value.lstrip("/")
        yield from ((library, piece) for piece in pieces.values())


def save_models(packages: Path, cad: Path) -> None:
    for library, piece in catalogue(packages):
        for category, names in CLASSES.items():
            if re.fullmatch(names, piece["name"]) and "modelRotation" not in piece:  # the others lie on their sides
                folder = f"{PurePosixPath(piece['model']).parent}/"
                parts = [name for name in library.namelist() if name.startswith(folder)]
                library.extractall(cad / category, parts)


if __name__ == "__main__":
    save_models(*map(Path, sys.argv[1:]))
