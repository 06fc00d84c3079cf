"""The files that a USD file is composed of."""

from pathlib import Path

import bpy

from viewpoint.running.terminal import Advance


def layers_of(path: Path) -> list[Path]:
    """Those that it refers to, directly or not."""
    bpy.utils.expose_bundled_modules()
    from pxr import Tf, UsdUtils

    try:
        layers = UsdUtils.ComputeAllDependencies(str(path))[0]
    except Tf.ErrorException:  # importing it says what is wrong
        return []
    return [Path(layer.realPath).resolve() for layer in layers[1:]]


def find_parts(advance: Advance, paths: list[Path]) -> list[bool]:
    """Whether each file is a part of another one."""
    paths, layers = [path.resolve() for path in paths], {}
    for path in paths:
        layers[path] = set(layers_of(path))
        advance(0)
    parts = {part for whole in paths for part in layers[whole] if whole not in layers.get(part, ())}
    return [path in parts for path in paths]
