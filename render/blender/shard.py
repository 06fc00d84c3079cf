"""Render one shard, from opening the CAD file to naming the finished HDF5 file."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from render.blender import cycles, gl, scene
from render.blender.keypoints import locate_keypoints, read_empties
from render.blender.raster import RasterEngine
from render.blender.small_mesh import make_small_mesh
from render.blender.triangles import read_surface
from render.plan import ShardTask, hash_linked_files
from render.settings import Engine
from render.shard import write_shard
from render.shots import plan_shots
from viewpoint.atomic import atomic_path
from viewpoint.camera import Camera
from viewpoint.crop import Pixels
from viewpoint.terminal import Advance


def name_device(advance: Advance, engine: Engine) -> str:
    return gl.start_gl() if engine is Engine.RASTER else cycles.choose_device()


def render_shard(advance: Advance, task: ShardTask, threads: int) -> None:
    settings, header = task.settings, task.header
    if settings.engine is Engine.RASTER:
        gl.start_gl()
    header = replace(header, linked_sha256=hash_linked_files(task.source, scene.load_model(task.source)))
    named = read_empties() | task.keypoints
    surface = read_surface()
    mesh = make_small_mesh(surface)
    engine: RasterEngine | cycles.CyclesEngine
    if settings.engine is Engine.RASTER:
        engine = RasterEngine(surface, settings)
    else:
        scene.load_model(task.source)
        engine = cycles.CyclesEngine(surface, settings, threads)
    outermost = surface.outermost_points()
    shots = plan_shots(settings, header.cad, range(header.first_view, header.first_view + header.view_count))
    cameras = [Camera.framing(outermost, s.azimuth, s.elevation, s.distance, settings.size, s.stretch) for s in shots]
    keypoints = locate_keypoints(named, surface, cameras) if named else None

    def views() -> Iterator[tuple[Camera, Pixels]]:
        for shot, camera in zip(shots, cameras, strict=True):
            yield camera, engine.render(camera, shot.look)
            advance(1)

    viewpoints = np.array([(shot.azimuth, shot.elevation) for shot in shots])
    with atomic_path(task.target) as partial:
        write_shard(partial, header, viewpoints, views(), mesh, keypoints)
