"""Collision hulls and coarser levels of detail, which a game never shows with the model."""

import re

import bpy

# As Unreal, Godot and Unity's users name them. Blender adds a number to a name that is taken.
HULL = re.compile(
    r"^(UCX|UBX|USP|UCP|MCDCX)_|-(conv)?colonly|(?<![a-z])colli(der|sion)s?([_ .-]?(mesh|hull|box))?[_ .\d]*$", re.I
)
LEVEL = re.compile(r"(?<![a-z])LOD[_ ]?(\d+)", re.I)


def is_stand_in(name: str, finest_level: int = 0) -> bool:
    level = LEVEL.search(name)
    return bool(HULL.search(name) or (level and int(level[1]) > finest_level))


def remove_stand_ins() -> bool:
    """Returns whether there were any. A file that holds nothing else keeps them."""
    objects = bpy.context.scene.objects
    meshes = {item for item in objects if item.type == "MESH" and not item.hide_render}
    finest = min((int(level[1]) for item in objects if (level := LEVEL.search(item.name))), default=0)
    named = [item for item in objects if is_stand_in(item.name, finest)]
    groups = (item.children_recursive for item in named if item.type == "EMPTY")
    if (unwanted := meshes & set(named).union(*groups)) == meshes:
        return False
    for item in unwanted:
        item.hide_viewport = item.hide_render = True
    return bool(unwanted)
