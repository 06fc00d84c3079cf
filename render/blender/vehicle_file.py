"""Save a generated vehicle as a .blend file: an object for each finish, and an empty for each keypoint."""

from pathlib import Path

import bpy
import numpy as np

from render.blender.scene import add_mesh, empty_scene
from render.cars.vehicle import Vehicle
from render.paintwork import Paint
from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path
from viewpoint.running.terminal import Advance


def save_vehicles(advance: Advance, orders: list[tuple[Path, str, tuple[int, ...]]]) -> None:
    for path, style, seed in orders:
        _save(Vehicle.generate(style, seed), path)
        advance(1)


def _save(vehicle: Vehicle, path: Path) -> None:
    empty_scene()
    for name, finish in vehicle.finishes.items():
        panels = [panel for panel in vehicle.panels if panel.finish == name]
        if not panels:
            continue
        starts = np.cumsum([0] + [panel.points[..., 0].size for panel in panels[:-1]])
        quads = np.concatenate([panel.quads() + start for panel, start in zip(panels, starts, strict=True)])
        mesh = add_mesh(name, np.concatenate([panel.points.reshape(-1, 3) for panel in panels]), quads).data
        mesh.shade_smooth()
        mesh.normals_split_custom_set_from_vertices(np.concatenate([p.normals.reshape(-1, 3) for p in panels]).tolist())
        mesh.materials.append(_material(name, finish))
    for name, point in vehicle.keypoints.items():
        bpy.context.scene.collection.objects.link(empty := bpy.data.objects.new(name, None))
        empty.location, empty.empty_display_size = point, 0.1
    with atomic_path(path.resolve()) as partial:
        partial.write_bytes(_scene_as_bytes())


def _scene_as_bytes() -> bytes:
    """Blender reports success when a compressed file is cut short, so it writes a scratch file, which is read back."""
    scratch = Path(bpy.app.tempdir, "vehicle.blend")
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(scratch), compress=True, copy=True)
        with bpy.data.libraries.load(str(scratch)):
            return scratch.read_bytes()
    except (OSError, RuntimeError):
        raise SvpError(f"{scratch.parent}: Blender cannot write a whole file here; is the disk full?") from None
    finally:
        scratch.unlink(missing_ok=True)


def _material(name: str, finish: Paint) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = material.diffuse_color = (*finish.colour, 1)
    inputs["Roughness"].default_value, inputs["Metallic"].default_value = finish.roughness, finish.metalness
    return material
