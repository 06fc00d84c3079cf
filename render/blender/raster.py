"""The fast engine: bake once what every view shares, then draw each view with GL."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import cv2
import gpu
import numpy as np
from mathutils import Matrix

from render.blender.gl import Canvas, compile_shader, make_batch, make_texture, make_vertices
from render.blender.occlusion import bake_occlusion
from render.daylight import Daylight
from render.settings import RenderSettings
from render.surface import CUT_AWAY, OPAQUE, Material, Surface, unit, weld
from viewpoint.angles import Floats
from viewpoint.camera import Camera, centre_and_diagonal
from viewpoint.crop import Pixels

SUPERSAMPLING = 2
# Light is stored at vertices, so large faces are divided. In radii of the model.
LONGEST_EDGE = 0.12
# Reflections are stored in eight bits, divided by this.
REFLECTION_SCALE = 4.0


@dataclass(frozen=True)
class _Part:
    """The triangles of one material, ready to draw."""

    shader: Any
    batch: Any
    values: dict[str, Any]
    textures: dict[str, Any]

    def draw(self) -> None:
        self.shader.bind()
        for name, value in self.values.items():
            self.shader.uniform_float(name, value)
        for name, texture in self.textures.items():
            self.shader.uniform_sampler(name, texture)
        self.batch.draw(self.shader)


class RasterEngine:
    def __init__(self, surface: Surface, daylight: Daylight, settings: RenderSettings) -> None:
        self._size = settings.size
        self._canvas = Canvas(*(side * SUPERSAMPLING for side in settings.size))
        self._centre, diagonal = centre_and_diagonal(surface.positions.reshape(-1, 3))
        self._radius = diagonal / 2
        corners = surface.corners.copy()
        corners[..., :3] = (surface.positions - self._centre) / self._radius
        self._reflections = make_texture(daylight.reflection_map() / REFLECTION_SCALE)
        self._solids: list[_Part] = []
        self._glass: list[_Part] = []
        lit = _lit_sides(replace(surface, corners=corners).subdivided(LONGEST_EDGE), daylight)
        for index, material in enumerate(lit.materials):
            if (own := lit.material_ids == index).any():
                self._add_material(material, lit.corners[own].reshape(-1, lit.corners.shape[2]))

    def render(self, camera: Camera) -> Pixels:
        """The (H, W, 4) view over black, with its coverage in the last channel."""
        eye = (camera.position - self._centre) / self._radius
        to_clip = Matrix(_clip_matrix(replace(camera, position=eye)))
        with self._canvas.cleared():
            for shader in {part.shader for part in self._solids + self._glass}:
                shader.bind()
                shader.uniform_float("to_clip", to_clip)
                shader.uniform_float("eye", eye)
            gpu.state.face_culling_set("FRONT")  # the picture is drawn top row first, which turns every winding
            for part in self._solids:
                part.draw()
            gpu.state.blend_set("ALPHA_PREMULT")
            gpu.state.depth_mask_set(False)
            for part in self._glass:
                part.draw()
            samples = self._canvas.colour()
        # Glass with nothing behind it is dark, not a hole in the mask.
        cv2.insertChannel(cv2.compare(cv2.extractChannel(samples, 3), 0, cv2.CMP_GT), samples, 3)
        return cv2.resize(samples, self._size, interpolation=cv2.INTER_AREA)

    def _add_material(self, material: Material, corners: Floats) -> None:
        first, place = weld(corners[:, :8] if material.textured else corners[:, :6])
        light = np.column_stack([np.bincount(place, values) / np.bincount(place) for values in corners[:, 8:].T])
        attributes = {"position": corners[first, :3], "normal": unit(corners[first, 3:6]), "light": light}
        values, textures = {}, {"reflection_map": self._reflections}
        if material.textured:
            attributes["uv"] = corners[first, 6:8]
            textures["colour_map"] = make_texture(material.colour ** np.array([0.5, 0.5, 0.5, 1], np.float32))
            textures["finish_map"] = make_texture(material.finish)
        else:
            values = {
                "plain_colour": material.colour.ravel().tolist(),
                "plain_finish": material.finish.ravel().tolist(),
            }
        batch = make_batch(make_vertices(**attributes), place.reshape(-1, 3))
        opacity = material.colour[..., 3]
        for parts, low, high in ((self._solids, OPAQUE, 2.0), (self._glass, CUT_AWAY, OPAQUE)):
            if (within := (low <= opacity) & (opacity < high)).any():
                sifted = not within.all()
                shader = _surface_shader(material.textured, sifted, glass=parts is self._glass)
                parts.append(
                    _Part(shader, batch, values | ({"opacity_range": (low, high)} if sifted else {}), textures)
                )


def _lit_sides(surface: Surface, daylight: Daylight) -> Surface:
    """One outward-facing triangle for each side that can be seen, with two columns of baked light added."""
    occlusion = bake_occlusion(surface, daylight)
    triangles, sides = np.nonzero(occlusion.seen)
    corners = np.dstack([surface.corners[triangles], occlusion.light[triangles, sides]])
    backs = sides == 1
    corners[backs] = corners[backs, ::-1]
    corners[backs, :, 3:6] *= -1
    return replace(surface, corners=corners, material_ids=surface.material_ids[triangles])


def _clip_matrix(camera: Camera) -> Floats:
    """GL's projection for a model within the unit sphere."""
    x, y, depth = camera.projection
    distance = np.linalg.norm(camera.position)
    near, far = distance - 1.01, distance + 1.01
    z = (depth * (far + near) - [0, 0, 0, 2 * far * near]) / (far - near)
    return np.array([2 * x / camera.size[0] - depth, 2 * y / camera.size[1] - depth, z, depth])


@cache
def _surface_shader(textured: bool, sifted: bool, glass: bool) -> Any:
    """Software GL pays for every feature in every pixel, so a material gets a shader with only those it needs."""
    info, passed = gpu.types.GPUShaderCreateInfo(), gpu.types.GPUStageInterfaceInfo("passed")
    info.define("REFLECTION_SCALE", str(REFLECTION_SCALE))
    info.push_constant("VEC3", "eye")
    info.sampler(0, "FLOAT_2D", "reflection_map")
    info.vertex_in(1, "VEC3", "normal")
    info.vertex_in(2, "VEC2", "light")
    passed.no_perspective("VEC3", "shading")
    passed.no_perspective("VEC3", "reflected")
    if textured:
        info.define("TEXTURED")
        info.vertex_in(3, "VEC2", "uv")
        passed.smooth("VEC2", "texture_at")
        info.sampler(1, "FLOAT_2D", "colour_map")
        info.sampler(2, "FLOAT_2D", "finish_map")
    else:
        info.push_constant("VEC4", "plain_colour")
        info.push_constant("VEC2", "plain_finish")
    if sifted:
        info.define("SIFTED")
        info.push_constant("VEC2", "opacity_range")
    if glass:
        info.define("GLASS")
    info.vertex_out(passed)
    return compile_shader("surface", info)
