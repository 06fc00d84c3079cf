"""The little that we need of Blender's `gpu` module, in terms of NumPy arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from numpy.typing import NDArray

from render.blender.scene import add_camera, empty_scene
from viewpoint.geometry.angles import Floats

SHADERS = Path(__file__).parent / "shaders"


@cache
def start_gl() -> str:
    """Make a GL context and name its device. This clears the scene, and may abort the process."""
    empty_scene()
    render = bpy.context.scene.render
    # A headless Blender makes its context for the first render that needs one, and then keeps it.
    render.engine, render.resolution_x, render.resolution_y = "BLENDER_WORKBENCH", 4, 4
    bpy.context.scene.display.render_aa = "OFF"
    add_camera()
    bpy.ops.render.render()
    device = gpu.platform.renderer_get()
    return f"software GL on the CPU, {device}" if re.search("llvmpipe|softpipe|swrast", device) else f"GPU, {device}"


def compile_shader(name: str, info: Any) -> Any:
    info.push_constant("MAT4", "to_clip")
    info.vertex_in(0, "VEC3", "position")
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source((SHADERS / f"{name}.vert").read_text())
    info.fragment_source((SHADERS / f"{name}.frag").read_text())
    return gpu.shader.create_from_info(info)


def make_vertices(**attributes: Floats) -> Any:
    layout = gpu.types.GPUVertFormat()
    for name, values in attributes.items():
        layout.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
    vertices = gpu.types.GPUVertBuf(layout, len(attributes["position"]))
    for name, values in attributes.items():
        vertices.attr_fill(name, np.ascontiguousarray(values, np.float32))
    return vertices


def make_batch(vertices: Any, triangles: NDArray[np.integer]) -> Any:
    indices = gpu.types.GPUIndexBuf(type="TRIS", seq=np.ascontiguousarray(triangles, np.int32))
    return gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=indices)


def make_texture(values: Floats) -> Any:
    """An eight-bit texture from up to four channels of values in [0, 1]."""
    height, width, channels = values.shape
    padded = np.pad(values, ((0, 0), (0, 0), (0, 4 - channels))).astype(np.float32).ravel()
    return gpu.types.GPUTexture((width, height), format="RGBA8", data=gpu.types.Buffer("FLOAT", padded.size, padded))


class Canvas:
    """An off-screen picture that is read straight into arrays. Row 0 lies at -1 in clip space."""

    def __init__(self, width: int, height: int) -> None:
        self._offscreen = gpu.types.GPUOffScreen(width, height, format="RGBA8")
        self._area = (0, 0, width, height)
        self._colour = np.empty((height, width, 4), np.uint8)
        self._depth = np.empty((height, width), np.float32)

    @contextmanager
    def cleared(self) -> Iterator[None]:
        with self._offscreen.bind():
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.depth_mask_set(True)
            gpu.state.blend_set("NONE")
            gpu.state.face_culling_set("NONE")
            gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0), depth=1)
            yield
            # Blender skips binding a new shader that reuses the address of a freed, still bound one.
            gpu.shader.unbind()

    def colour(self) -> NDArray[np.uint8]:
        """The (H, W, 4) pixels. The next call overwrites them."""
        target = gpu.types.Buffer("UBYTE", self._colour.size, self._colour.ravel())
        gpu.state.active_framebuffer_get().read_color(*self._area, 4, 0, "UBYTE", data=target)
        return self._colour

    def depth(self) -> Floats:
        """The (H, W) depths from 0 to 1. The next call overwrites them."""
        target = gpu.types.Buffer("FLOAT", self._depth.size, self._depth.ravel())
        gpu.state.active_framebuffer_get().read_depth(*self._area, data=target)
        return self._depth
