"""Ambient occlusion, baked by looking at the model from all round.

The same views tell which triangles nobody can see and which face inwards, so views draw less.
"""

from functools import cache

import gpu
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from render.blender.gl import Canvas, compile_shader, make_batch, make_vertices
from render.daylight import Daylight
from render.prepared import BakedSurface
from render.surface import OPAQUE, Surface, unit
from viewpoint.geometry.angles import Floats, viewpoint_to_rotation
from viewpoint.geometry.framing import even_viewpoints

DIRECTIONS = 64
MAP_SIZE = 384
LIGHT_THROUGH_GLASS = 0.35
# Stands in for light that has bounced, so that no corner is pitch black.
BOUNCED_LIGHT = 0.03


def bake_occlusion(surface: Surface, daylight: Daylight, by_direction: bool) -> BakedSurface:
    """For a surface that lies within the unit sphere. Only `by_direction` keeps where each side is seen from."""
    positions, count = surface.positions, len(surface.positions)
    facing = unit(np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0]))
    # Corners are often buried in a neighbouring part, so probe a little way towards the middle.
    probes = (0.8 * positions + 0.2 * positions.mean(axis=1, keepdims=True)).reshape(-1, 3).T.copy()
    normals = surface.normals.reshape(-1, 3).T.copy()
    lift = facing.repeat(3, axis=0).T.copy()

    shader, canvas = _depth_shader(), Canvas(MAP_SIZE, MAP_SIZE)
    vertices, triangles = make_vertices(position=positions.reshape(-1, 3)), np.arange(3 * count).reshape(-1, 3)
    solid = surface.face_colours()[:, 3] >= OPAQUE
    layers = [make_batch(vertices, triangles[layer]) if layer.any() else None for layer in (solid, ~solid)]

    rotations = _even_rotations(DIRECTIONS)
    radiances = daylight.radiance(rotations[:, 2], blur=14)
    shown = np.zeros((DIRECTIONS if by_direction else 1, 2 * count + 1), bool)
    arriving = np.empty((DIRECTIONS, 3 * count), np.float16)
    in_front = np.empty((DIRECTIONS, 3 * count), bool)
    for index, rotation in enumerate(rotations):
        to_clip = np.eye(4)
        to_clip[:3, :3] = rotation * [[1], [1], [-1]]
        in_front[index] = rotation[2] @ lift > 0
        # Lifting a probe off its own triangle, by more than a pixel, keeps it from shading itself.
        lifted = probes + lift * np.where(in_front[index], np.float32(2.4 / MAP_SIZE), np.float32(-2.4 / MAP_SIZE))
        x, y, z = rotation @ lifted * np.float32(0.49) + np.float32(0.5)
        pixels = (y * MAP_SIZE).astype(np.int32) * MAP_SIZE + (x * MAP_SIZE).astype(np.int32)
        to_clip[:3] *= 0.98
        reached = np.zeros(3 * count, np.float32)
        with canvas.cleared():
            shader.uniform_float("to_clip", Matrix(to_clip))
            for batch, share in zip(layers, (LIGHT_THROUGH_GLASS, 1 - LIGHT_THROUGH_GLASS), strict=True):
                if batch:
                    batch.draw(shader)
                    shown[index if by_direction else 0, canvas.colour().view("<i4")] = True
                reached += np.float32(share) * (canvas.depth().take(pixels) >= 1 - z)
        arriving[index] = reached

    light = np.zeros((2, 3, 3 * count), np.float32)
    for rotation, radiance, open_share, front in zip(rotations, radiances, arriving, in_front, strict=True):
        slant = np.abs(rotation[2] @ normals) + np.float32(1e-3)
        for side, weight in enumerate((slant * front, slant * ~front)):
            light[side, 2] += weight
            weight *= open_share
            light[side, 1] += weight
            light[side, 0] += weight * radiance
    shares = (light[:, :2] / np.maximum(light[:, 2:], 1e-6)).reshape(2, 2, count, 3).transpose(2, 0, 3, 1)
    # Pixels alone would miss tiny triangles, and probes alone the floors of narrow gaps.
    probed = [(arriving > 0) & side for side in (in_front, ~in_front)]
    probed = [side if by_direction else side.any(axis=0, keepdims=True) for side in probed]
    seen = shown[:, 1:].reshape(-1, count, 2) | np.stack([p[:, ::3] | p[:, 1::3] | p[:, 2::3] for p in probed], 2)
    faces, sides = np.nonzero(seen.any(axis=0))
    corners, backs = np.dstack([surface.corners[faces], shares[faces, sides] + BOUNCED_LIGHT]), sides == 1
    corners[backs] = corners[backs, ::-1]
    corners[backs, :, 3:6] *= -1
    return BakedSurface(corners, surface.material_ids[faces], seen[:, faces, sides].T)


def directions_near(direction: Floats, degrees: float) -> NDArray[np.bool_]:
    return _even_rotations(DIRECTIONS)[:, 2] @ direction > np.cos(np.radians(degrees))


@cache
def _even_rotations(count: int) -> Floats:
    return np.array([viewpoint_to_rotation(*angles) for angles in even_viewpoints(count)], "f4")


def _depth_shader() -> gpu.types.GPUShader:
    passed = gpu.types.GPUStageInterfaceInfo("passed")
    passed.flat("INT", "triangle")
    info = gpu.types.GPUShaderCreateInfo()
    info.vertex_out(passed)
    return compile_shader("depth", info)
