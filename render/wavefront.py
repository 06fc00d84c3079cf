"""What Blender's importer does not tell of an OBJ file and its materials."""

import os
import re
from collections.abc import Iterator
from pathlib import Path


def statements(path: Path, keyword: str) -> list[str]:
    """What follows the keyword, on each line that starts with it."""
    found = re.findall(rb"\n%s[ \t]+(.*)" % keyword.encode(), b"\n" + path.read_bytes())
    return [os.fsdecode(text).strip().strip('"') for text in found]


def material_libraries(path: Path) -> list[Path]:
    named, namesake = [path.parent / name for name in statements(path, "mtllib")], path.with_suffix(".mtl")
    # Blender also reads the one named after the model, whatever the file asks for.
    return [namesake] if named and not named[0].exists() and namesake.exists() else named


def ambient_maps(path: Path) -> Iterator[tuple[str, Path]]:
    """Each material that has a `map_Ka`, and that image. Some exporters put the colours there alone."""
    for library in filter(Path.is_file, material_libraries(path)):
        for block in re.split(rb"(?m)^\s*newmtl\s+", library.read_bytes())[1:]:
            if found := re.search(rb"(?mi)^\s*map_Ka(?:\s+-\w+(?:\s+(?:on|off|[-\d.]+)(?=\s))+)*[ \t]+(.*\S)", block):
                name = block.splitlines()[0].strip().decode(errors="replace")
                yield name, library.parent / os.fsdecode(found[1]).strip('"')
