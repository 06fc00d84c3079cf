"""The baseline that a Blender user would write: open a file, orbit a camera, and save each Cycles render.

Given FILE.blend and VIEWS, it prints the seconds a view to stderr. Start-up and the first view are not counted.
"""

import sys
import tempfile
import time

import bpy
import numpy as np
from mathutils import Matrix

from render.settings import RenderSettings
from viewpoint.geometry.framing import Framing


def seconds_a_view(path: str, views: int) -> float:
    settings = RenderSettings()
    bpy.ops.wm.open_mainfile(filepath=path)
    scene = bpy.context.scene
    meshes = [item for item in scene.objects if item.type == "MESH"]
    points = np.array([item.matrix_world @ vertex.co for item in meshes for vertex in item.data.vertices])
    scene.world = bpy.data.worlds.new("white")
    scene.world.color = (1, 1, 1)
    bpy.ops.object.camera_add()
    scene.camera, lens = bpy.context.object, bpy.context.object.data
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.use_persistent_data = scene.render.film_transparent = True
    scene.render.resolution_x, scene.render.resolution_y = width, height = settings.size
    scene.render.resolution_percentage = 100
    # The same framing as ours, so that both fill the same pixels.
    angles = zip(np.linspace(0, 360, views + 1), np.linspace(2, 22, views + 1), strict=True)
    cameras = [Framing.of(points, *viewpoint, settings.distance, settings.size) for viewpoint in angles]
    finished = []
    with tempfile.TemporaryDirectory() as folder:
        for index, camera in enumerate(cameras):
            scene.camera.matrix_world = Matrix.Translation(camera.position) @ Matrix(camera.rotation.T).to_4x4()
            lens.lens = camera.focal * lens.sensor_width / width
            lens.shift_x, lens.shift_y = (camera.principal_point - (width / 2, height / 2)) * (-1, 1) / width
            scene.render.filepath = f"{folder}/{index}.png"
            bpy.ops.render.render(write_still=True)
            finished.append(time.perf_counter())
    return (finished[-1] - finished[0]) / views


if __name__ == "__main__":
    print(seconds_a_view(sys.argv[1], int(sys.argv[2])), file=sys.stderr)
