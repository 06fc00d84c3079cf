"""What a worker can be asked to do. Each function gets a way to report progress, then its arguments."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from render.blender import cycles, gl, scene
from render.blender.raster import RasterEngine
from render.blender.small_mesh import make_small_mesh
from render.blender.vehicle_file import save_vehicle
from render.cars.vehicle import Vehicle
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
    scene.load_model(task.source)
    header = replace(header, linked_sha256=hash_linked_files(task.source, scene.linked_files()))
    surface, daylight = scene.read_surface(), scene.load_daylight()
    mesh = make_small_mesh(surface)
    engine = (
        RasterEngine(surface, daylight, settings)
        if settings.engine is Engine.RASTER
        else cycles.CyclesEngine(surface, daylight, settings, threads)
    )
    outermost = surface.outermost_points()
    viewpoints = settings.viewpoints()[header.first_view :][: header.view_count]

    def views() -> Iterator[tuple[Camera, Pixels]]:
        for azimuth, elevation in viewpoints:
            camera = Camera.framing(outermost, azimuth, elevation, settings.distance, settings.size)
            yield camera, engine.render(camera)
            advance(1)

    with atomic_path(task.target) as partial:
        write_shard(partial, header, viewpoints, views(), mesh)


def save_vehicles(advance: Advance, orders: list[tuple[Path, str, tuple[int, ...]]]) -> None:
    for path, style, seed in orders:
        save_vehicle(Vehicle.generate(style, seed), path)
        advance(1)
