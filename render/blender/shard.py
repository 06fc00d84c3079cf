"""Render one shard, from opening the CAD file to naming the finished HDF5 file."""

from collections.abc import Iterator
from dataclasses import replace

from render.blender import cycles, gl, scene
from render.blender.raster import RasterEngine
from render.blender.small_mesh import make_small_mesh
from render.blender.triangles import read_surface
from render.plan import ShardTask, hash_linked_files
from render.settings import Engine
from render.shard import write_shard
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
    surface, daylight = read_surface(), scene.load_daylight()
    mesh = make_small_mesh(surface)
    engine: RasterEngine | cycles.CyclesEngine
    if settings.engine is Engine.RASTER:
        engine = RasterEngine(surface, daylight, settings)
    else:
        scene.load_model(task.source)
        engine = cycles.CyclesEngine(surface, daylight, settings, threads)
    outermost = surface.outermost_points()
    viewpoints = settings.viewpoints()[header.first_view :][: header.view_count]

    def views() -> Iterator[tuple[Camera, Pixels]]:
        for azimuth, elevation in viewpoints:
            camera = Camera.framing(outermost, azimuth, elevation, settings.distance, settings.size)
            yield camera, engine.render(camera)
            advance(1)

    with atomic_path(task.target) as partial:
        write_shard(partial, header, viewpoints, views(), mesh)
