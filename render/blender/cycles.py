"""The path-traced engine. It needs no GL."""

import tempfile
from pathlib import Path

import bpy
import cv2
import numpy as np
from mathutils import Matrix
from PIL import Image

from render.blender.cycles_scene import CyclesScene
from render.blender.materials import GLASS_OPACITY, principled_nodes
from render.blender.scene import add_camera
from render.settings import RenderSettings
from render.shots import DISTANCES, Appearance
from render.surface import CUT_AWAY, Surface, linear_to_srgb, srgb_to_linear
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import Framing, centre_and_diagonal
from viewpoint.geometry.pose import FLIP_YZ

GPU_BACKENDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")


def choose_device() -> str:
    """Point the scene at the GPUs if there are any, and name the device."""
    preferences = bpy.context.preferences.addons["cycles"].preferences
    offered = {entry[0] for entry in preferences.get_device_types(bpy.context)}
    for backend in (name for name in GPU_BACKENDS if name in offered):
        if gpus := [device for device in preferences.get_devices_for_type(backend) if device.type == backend]:
            preferences.compute_device_type = backend
            for device in preferences.devices:
                device.use = device.type == backend
            bpy.context.scene.cycles.device, bpy.context.scene.cycles.denoising_use_gpu = "GPU", True
            return f"GPU, {gpus[0].name} ({backend})"
    return "CPU"


class CyclesEngine:
    def __init__(self, surface: Surface, settings: RenderSettings, threads: int, denoise: bool = True) -> None:
        choose_device()
        _darken_glass()
        self._scene = CyclesScene(surface, settings.varied)
        self._camera = add_camera()
        _, diagonal = centre_and_diagonal(surface.positions.reshape(-1, 3))
        furthest = 2 * diagonal * max(settings.distance, DISTANCES[1])
        self._camera.data.clip_start, self._camera.data.clip_end = diagonal / 100, furthest
        # Blender hands a finished render to Python only as a file.
        self._scratch = tempfile.TemporaryDirectory(dir=bpy.app.tempdir)
        scene = bpy.context.scene
        scene.view_settings.view_transform = "Standard"
        render, cycles = scene.render, scene.cycles
        render.engine, render.film_transparent, render.use_persistent_data = "CYCLES", True, True
        render.resolution_x, render.resolution_y = settings.size
        render.threads_mode, render.threads = "FIXED", threads
        render.dither_intensity, render.use_compositing = 0, False
        render.image_settings.file_format, render.image_settings.color_mode = "TARGA_RAW", "RGBA"
        render.filepath = str(Path(self._scratch.name) / "view.tga")
        cycles.samples, cycles.max_bounces, cycles.use_light_tree = settings.samples, 4, False
        cycles.use_denoising, cycles.denoising_quality, cycles.denoising_input_passes = denoise, "FAST", "RGB_ALBEDO"
        cycles.caustics_reflective = cycles.caustics_refractive = False

    def aim(self, framing: Framing) -> None:
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = framing.pose.R.T @ FLIP_YZ, framing.eye * framing.stretch
        self._camera.matrix_world = Matrix(pose)
        lens, (width, height) = self._camera.data, framing.size
        lens.sensor_fit, lens.sensor_width = "HORIZONTAL", 36
        lens.lens = framing.camera.fx * 36 / width
        lens.shift_x = (width / 2 - framing.camera.intrinsics[0, 2]) / width
        lens.shift_y = (framing.camera.intrinsics[1, 2] - height / 2) / width

    def render(self, framing: Framing, appearance: Appearance | None) -> Pixels:
        """The (H, W, 4) view over black, with its coverage in the last channel."""
        self.aim(framing)
        if appearance:
            self._scene.change(appearance, framing.stretch)
        bpy.ops.render.render(write_still=True)
        with Image.open(bpy.context.scene.render.filepath) as picture:
            straight = np.asarray(picture)
        view = cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA)
        # As in the raster engine, glass with nothing behind it is dark, not a hole in the mask.
        inside = cv2.erode(straight[..., 3], np.ones((5, 5), np.uint8)) > 0
        colour, alpha = np.split(straight[inside] / 255, [3], axis=1)
        view[inside, :3], view[inside, 3] = np.rint(255 * linear_to_srgb(srgb_to_linear(colour) * alpha)), 255
        return view


def _darken_glass() -> None:
    """As the raster engine does. Nearly clear glass would also leave specks in the mask."""
    for material in bpy.data.materials:
        for node in principled_nodes(material):
            alpha = node.inputs["Alpha"]
            if not alpha.is_linked and CUT_AWAY <= alpha.default_value < GLASS_OPACITY:
                colour = node.inputs["Base Color"].default_value
                colour[:3] = np.array(colour[:3]) * alpha.default_value / GLASS_OPACITY
                alpha.default_value = GLASS_OPACITY
