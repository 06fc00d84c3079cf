"""The light, paint and proportions of a view, as Cycles needs them."""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from render.blender.materials import principled_nodes
from render.blender.panoramas import load_daylight
from render.blender.scene import add_root
from render.daylight import PANORAMAS
from render.paintwork import Triple, find_paintwork
from render.shots import Appearance
from render.surface import Surface

PAINT_INPUTS = ("Base Color", "Roughness", "Metallic")


class CyclesScene:
    """Starts in neutral daylight. Only a `varied` scene can change."""

    def __init__(self, surface: Surface, varied: bool) -> None:
        self._sky = _add_world()
        self._light(PANORAMAS[0], 0, (1, 1, 1), (1, 1, 1))
        if varied:
            self._root, self._sun = add_root(), bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
            bpy.context.scene.collection.objects.link(self._sun)
            material = bpy.data.materials.get(surface.materials[find_paintwork(surface).material].name)
            self._paints = [node.inputs for node in principled_nodes(material)]
            self._originals = [[np.array(inputs[n].default_value) for n in PAINT_INPUTS] for inputs in self._paints]

    def change(self, appearance: Appearance, stretch: Triple) -> None:
        self._root.scale = stretch
        self._light(appearance.panorama, appearance.turn, appearance.sky, appearance.ground)
        self._sun.data.energy = np.pi * Vector(appearance.sun).length
        self._sun.rotation_euler = Vector(appearance.sun).to_track_quat("Z", "Y").to_euler()
        paint = appearance.paint
        for inputs, original in zip(self._paints, self._originals, strict=True):
            values = [(*paint.colour, 1), paint.roughness, paint.metalness] if paint else original
            for name, value in zip(PAINT_INPUTS, values, strict=True):
                inputs[name].default_value = np.asarray(value).tolist()

    def _light(self, name: str, turn: float, sky: Triple, ground: Triple) -> None:
        panorama = load_daylight(name).panorama
        height, width = panorama.shape
        pixels = np.ones((height, width, 4), np.float32)
        tints = np.repeat([ground, sky], height // 2, axis=0)[:, None]
        pixels[..., :3] = np.roll(panorama, round(turn / (2 * np.pi) * width), axis=1)[..., None] * tints
        # A new image, because Cycles keeps the pixels of one that it has already used.
        previous, self._sky.image = self._sky.image, bpy.data.images.new("sky", width, height, float_buffer=True)
        self._sky.image.pixels.foreach_set(pixels.ravel())
        if previous:
            bpy.data.images.remove(previous)


def _add_world() -> Any:
    """Returns the node that holds its panorama."""
    world = bpy.context.scene.world = bpy.data.worlds.new("daylight")
    world.cycles.sampling_method = "NONE"  # the panorama has no sun to aim rays at, and this halves the time
    texture = world.node_tree.nodes.new("ShaderNodeTexEnvironment")
    world.node_tree.links.new(texture.outputs["Color"], world.node_tree.nodes["Background"].inputs["Color"])
    return texture
