"""The fast engine: bake once what every view shares, then draw each view with GL."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import cv2
import gpu
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from render.blender.gl import Canvas, compile_shader, make_texture, make_vertices
from render.blender.occlusion import bake_occlusion
from render.blender.panoramas import load_daylight
from render.blender.sectors import Sector, Triangles, sector_of
from render.daylight import PANORAMAS
from render.paintwork import find_paintwork
from render.prepared import BakedSurface
from render.shots import NEUTRAL_APPEARANCE, Appearance
from render.surface import CUT_AWAY, OPAQUE, Material, Surface, unit, weld
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import Framing, centre_and_diagonal

# Samples across a pixel. The views of a dense grid are many and alike, so they take fewer.
SUPERSAMPLING, GRID_SUPERSAMPLING = 2, 1.5
# Light is stored at vertices, so large faces are divided. In radii of the model.
LONGEST_EDGE = 0.12
# Reflections are stored in eight bits, divided by this.
REFLECTION_SCALE = 4.0


@dataclass(frozen=True)
class _Part:
    """The triangles of one material, ready to draw."""

    shader: Any
    triangles: Triangles
    values: dict[str, Any]
    textures: dict[str, Any]
    painted: bool

    def draw(self, appearance: Appearance | None, sector: Sector | None) -> None:
        self.shader.bind()
        for name, value in (self.values | (_paint_values(appearance) if appearance and self.painted else {})).items():
            self.shader.uniform_float(name, value)
        self.shader.uniform_sampler("reflection_map", _reflections(appearance.panorama if appearance else PANORAMAS[0]))
        for name, texture in self.textures.items():
            self.shader.uniform_sampler(name, texture)
        self.triangles.draw(self.shader, sector)


class RasterEngine:
    def __init__(
        self, surface: Surface, varied: bool, by_direction: bool, baked: BakedSurface | None, light: str = PANORAMAS[0]
    ) -> None:
        """Only a `varied` engine can change its appearance. `baked` is from an earlier engine for the same job."""
        self._varied = varied
        self.dense = False  # whether to take the short cuts that pay over many like views. It needs `by_direction`
        self._centre, diagonal = centre_and_diagonal(surface.positions.reshape(-1, 3))
        self._radius = diagonal / 2
        self._solids: list[_Part] = []
        self._glass: list[_Part] = []
        self.baked = baked or self._bake(surface, by_direction, light)
        lit = Surface(self.baked.corners, self.baked.material_ids, surface.materials)
        paintwork = find_paintwork(lit) if self._varied else None
        for index, material in enumerate(lit.materials):
            if (faces := lit.material_ids == index).any():
                paint = paintwork.colour if paintwork and paintwork.material == index else None
                self._add_material(material, lit.corners[faces].reshape(-1, 10), self.baked.seen[faces], paint)

    def render(self, framing: Framing, appearance: Appearance | None) -> Pixels:
        """The (H, W, 4) view over black, with its coverage in the last channel."""
        canvas = _canvas(framing.size, GRID_SUPERSAMPLING if self.dense else SUPERSAMPLING)
        appearance = (appearance or NEUTRAL_APPEARANCE) if self._varied else None
        eye = (framing.eye - self._centre) / self._radius
        sector = sector_of(eye) if self.dense else None
        shared = {"to_clip": Matrix(_clip_matrix(framing.from_eye(eye))), "eye": eye}
        if appearance:
            turn = np.cos(appearance.turn), np.sin(appearance.turn)
            shared |= {"sky": (*appearance.sky, turn[0]), "ground": (*appearance.ground, turn[1])}
            shared["sun"] = (*appearance.sun, appearance.gloss)
        with canvas.cleared():
            for shader in {part.shader for part in self._solids + self._glass}:
                shader.bind()
                for name, value in shared.items():
                    shader.uniform_float(name, value)
            gpu.state.face_culling_set("FRONT")  # the picture is drawn top row first, which turns every winding
            for part in self._solids:
                part.draw(appearance, sector)
            gpu.state.blend_set("ALPHA_PREMULT")
            gpu.state.depth_mask_set(False)
            for part in self._glass:
                part.draw(appearance, sector)
            samples = canvas.colour()
        # Glass with nothing behind it is dark, not a hole in the mask.
        cv2.insertChannel(cv2.compare(cv2.extractChannel(samples, 3), 0, cv2.CMP_GT), samples, 3)
        return cv2.resize(samples, framing.size, interpolation=cv2.INTER_LINEAR)

    def _bake(self, surface: Surface, by_direction: bool, light: str) -> BakedSurface:
        corners = surface.corners.copy()
        corners[..., :3] = (surface.positions - self._centre) / self._radius
        divided = replace(surface, corners=corners).subdivided(LONGEST_EDGE)
        return bake_occlusion(divided, load_daylight(light), by_direction)

    def _add_material(self, material: Material, corners: Floats, seen: NDArray[np.bool_], paint: Floats | None) -> None:
        first, inverse = weld(corners[:, :8] if material.textured else corners[:, :6])
        light = np.column_stack([np.bincount(inverse, values) / np.bincount(inverse) for values in corners[:, 8:].T])
        attributes = {"position": corners[first, :3], "normal": unit(corners[first, 3:6]), "light": light}
        values, textures = {}, {}
        if material.textured:
            attributes["uv"] = corners[first, 6:8]
            textures["colour_map"] = make_texture(material.colour ** np.array([0.5, 0.5, 0.5, 1], np.float32))
            textures["finish_map"] = make_texture(material.finish)
        else:
            values["plain_colour"] = material.colour.ravel().tolist()
            values["plain_finish"] = material.finish.ravel().tolist()
        vertices = make_vertices(**attributes)
        triangles = Triangles(vertices, inverse.reshape(-1, 3), corners[:, :3].reshape(-1, 3, 3), seen)
        opacity = material.colour[..., 3]
        for parts, low, high in ((self._solids, OPAQUE, 2.0), (self._glass, CUT_AWAY, OPAQUE)):
            if (within := (low <= opacity) & (opacity < high)).any():
                sifted = not within.all()
                painted = paint is not None and parts is self._solids
                shader = _surface_shader(material.textured, sifted, parts is self._glass, self._varied, painted)
                extras: dict[str, Any] = {"opacity_range": (low, high)} if sifted else {}
                extras |= {"old_paint": paint} if painted else {}
                parts.append(_Part(shader, triangles, values | extras, textures, painted))


def _paint_values(appearance: Appearance) -> dict[str, Any]:
    if (paint := appearance.paint) is None:
        return {"new_paint": (0, 0, 0, 0)}
    return {"new_paint": (*paint.colour, 1), "new_finish": (paint.roughness, paint.metalness)}


@cache
def _canvas(size: tuple[int, int], supersampling: float) -> Canvas:
    return Canvas(*(round(side * supersampling) for side in size))


@cache
def _reflections(panorama: str) -> Any:
    return make_texture(load_daylight(panorama).reflection_map() / REFLECTION_SCALE)


def _clip_matrix(framing: Framing) -> Floats:
    """GL's projection for a model within the unit sphere."""
    x, y, depth = framing.projection
    distance, reach = np.linalg.norm(framing.eye * framing.stretch), 1.01 * max(framing.stretch)
    near, far = distance - reach, distance + reach
    z = (depth * (far + near) - [0, 0, 0, 2 * far * near]) / (far - near)
    return np.array([2 * x / framing.size[0] - depth, 2 * y / framing.size[1] - depth, z, depth])


@cache
def _surface_shader(textured: bool, sifted: bool, glass: bool, varied: bool, painted: bool) -> Any:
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
    if varied:
        info.define("VARIED")
        for name in ("sky", "ground", "sun"):
            info.push_constant("VEC4", name)
        passed.no_perspective("VEC3", "lighting")
    if painted:
        info.define("PAINTED")
        info.push_constant("VEC3", "old_paint")
        info.push_constant("VEC4", "new_paint")
        info.push_constant("VEC2", "new_finish")
    info.vertex_out(passed)
    return compile_shader("surface", info)
