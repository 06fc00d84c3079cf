"""Exact objects keep their parts, colours, axes, origin and units, and their symmetries are found."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from render.job import render_folder
from render.plan import plan_model
from render.rotational_symmetry import find_symmetries
from render.settings import RenderSettings
from render.sources import CadFile
from render.worker import blender_python
from tests.render.shapes import QUAD, box, cylinder, write_obj
from viewpoint.errors import SvpError
from viewpoint.geometry.objects import Mesh

FEW = RenderSettings.of_exact_objects(azimuth_step=58, size=(48, 48))
# A brick from (1, 2, 3) to (2, 4, 6) in Blender, which its exporters store Y up, and FBX's in centimetres.
ROUND_TRIP = """
import json, pathlib, bpy
from render.blender.loading import load_model
from render.blender.triangles import read_surface
from tests.published import write_collada
from viewpoint.geometry.objects import ObjectSpec

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.mesh.primitive_cube_add(size=1, location=(1.5, 3, 4.5), scale=(1, 2, 3))
bpy.ops.export_scene.gltf(filepath="a.glb")
bpy.ops.export_scene.fbx(filepath="a.fbx")
bpy.ops.export_scene.fbx(filepath="z.fbx", axis_up="Z", axis_forward="Y", apply_scale_options="FBX_SCALE_UNITS")
bpy.ops.wm.obj_export(filepath="a.obj", export_materials=False)
bpy.ops.wm.stl_export(filepath="a.stl")
write_collada("a.dae")
bpy.ops.wm.usd_export(filepath="a.usda", convert_orientation=True, convert_scene_units="CENTIMETERS")
dae, found = pathlib.Path("a.dae"), {}
dae.with_stem("x").write_text(dae.read_text().replace("Z_UP", "X_UP"))
dae.write_text(dae.read_text().replace("Z_UP", "Y_UP").replace('meter="1"', 'meter="0.0254"'))
for path in list(pathlib.Path().glob("?.*")):
    load_model(path, ObjectSpec(exact=True))
    points = read_surface({}).positions.reshape(-1, 3)
    found[path.name] = points.min(axis=0).tolist() + points.max(axis=0).tolist()
pathlib.Path("bounds.json").write_text(json.dumps(found))
"""


def bounds(shard):
    vertices = shard.mesh().vertices + shard.header.findings["origin"]
    return np.r_[vertices.min(axis=0), vertices.max(axis=0)]


def mesh_of(*parts, colours=None):
    """Askew and off the origin."""
    triangles = np.concatenate(parts) @ Rotation.from_rotvec((0.3, -0.8, 0.5)).as_matrix() + (5, -3, 2)
    shades = np.repeat(colours or [(200, 200, 200)] * len(parts), list(map(len, parts)), axis=0).astype(np.uint8)
    return Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3), shades[:, 0], shades)


def test_every_format_keeps_its_own_axes_origin_and_units(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    subprocess.run([blender_python(), "-c", ROUND_TRIP], cwd=tmp_path, check=True, capture_output=True)
    y_up = np.array((1, 3, -4, 2, 6, -2))
    expected = dict.fromkeys(("a.stl", "a.dae", "x.dae", "z.fbx"), (1, 2, 3, 2, 4, 6))
    expected |= {"a.glb": y_up, "a.obj": y_up, "a.fbx": 100 * y_up, "a.usda": 100 * y_up}
    found = json.loads((tmp_path / "bounds.json").read_text())
    assert found == {name: pytest.approx(corners, abs=0.001) for name, corners in expected.items()}


def test_step_keeps_its_inches_and_its_colour_and_a_damaged_file_is_named(tmp_path):
    shutil.copy(Path(__file__).with_name("pin.step"), tmp_path)
    (tmp_path / "cut.stp").write_text("ISO-10303-21;\nHEADER;")
    report = render_folder(tmp_path, tmp_path / "renders", FEW)
    assert "not a STEP file" in report.failures[tmp_path / "cut.stp"]
    [pin] = report.shards
    assert bounds(pin) == pytest.approx((0.5, 1.5, 0, 1.5, 2.5, 3), abs=0.01)
    red, green, _ = pin.mesh().colours.mean(axis=0)
    assert red > 3 * green
    assert np.abs(*pin.spec.symmetries.continuous) == pytest.approx((0, 0, 1, 1, 2, 1.5), abs=0.01)


def test_nothing_is_removed_and_stated_symmetries_are_taken(tmp_path):
    parts = "o body", box((0, 0, 1), (1, 2, 1)), QUAD * 20, "o UCX_body", box((0, 0, 60), (0.2, 0.2, 0.2))
    write_obj(source := tmp_path / "obj_000007.obj", *parts)
    (tmp_path / "orientation.csv").write_text("model,up,front\nobj_000007,X,Y\n")
    (info := tmp_path / "models_info.json").write_text(json.dumps({"7": {"diameter": 70}}))
    [shard] = render_folder(tmp_path, tmp_path / "renders", FEW).shards
    assert bounds(shard) == pytest.approx((-20, 0, -20, 20, 60.2, 20), abs=0.01)
    assert shard.spec.exact and not shard.spec.symmetries.discrete
    assert np.ptp(shard.read("viewpoints")[:, 1]) > 120

    info.write_text(json.dumps({"7": {"symmetries_continuous": [{"axis": [0, 1, 0], "offset": [0, 0, 0]}]}}))
    [task] = plan_model(file := CadFile(source.stem, source, source), tmp_path / "renders", FEW)
    assert task.symmetries.continuous and not task.is_done_by(shard.path)
    info.write_text(json.dumps({"7": {"symmetries_discrete": [[2] * 16]}}))
    with pytest.raises(SvpError, match=r"models_info\.json: .* not a rotation"):
        plan_model(file, tmp_path, FEW)


BRICK, RED = box((0, 0, 0), (1, 2, 3)), (200, 30, 30)
GEAR = [box((5, 0, 0), (0.5, 0.2, 1)) @ Rotation.from_rotvec((0, 0, k * 2 * np.pi / 23)).as_matrix() for k in range(23)]


@pytest.mark.parametrize(
    ("mesh", "poses", "axes"),
    [
        (mesh_of(BRICK), 4, 0),
        (mesh_of(BRICK[:2], BRICK[2:], colours=[RED, (200, 200, 200)]), 2, 0),
        (mesh_of(BRICK, box((1.2, 1, 2), (0.3, 0.3, 0.3))), 1, 0),
        (mesh_of(box((0, 0, 0), (1, 1, 1))), 24, 0),
        (mesh_of(cylinder(2, 0, 1, 6)), 12, 0),
        (mesh_of(*GEAR, cylinder(4.6, -1, 1, 92), cylinder(2, 1, 3, 92)), 23, 0),
        (mesh_of(cylinder(1, 0, 4, 64)), 2, 1),
        (mesh_of(cylinder(1, 0, 2, 64), cylinder(1, 2, 4, 64), colours=[RED, (20, 20, 20)]), 1, 1),
    ],
    ids=["brick", "painted brick", "brick with a lug", "cube", "nut", "gear", "rod", "painted rod"],
)
def test_symmetries_come_from_shape_and_colour(mesh, poses, axes):
    found = find_symmetries(mesh)
    assert (len(found.discrete) + 1, len(found.continuous)) == (poses, axes)
    pose, turns = Rotation.random(random_state=1).as_matrix(), found.transforms(7)[:, :3, :3]
    assert found.angle(pose, pose @ turns).max() < 0.1
    centre = np.r_[np.add((5, -3, 2), (40, 0, 0)), 1]
    if poses in {4, 24}:  # these stand about that point
        assert np.allclose(found.shifted((40, 0, 0)).transforms() @ centre, centre)
    nudged = pose @ Rotation.from_rotvec(np.radians(5) * np.eye(3)).as_matrix()
    assert found.angle(pose, nudged).max() == pytest.approx(5, abs=0.6)


@pytest.mark.parametrize(
    "option", [{"colour": False}, {"random_views": 5}, {"orient_with": "a.h5"}, {"elevations": [10]}]
)
def test_exact_objects_refuse_what_would_change_them(option):
    with pytest.raises(SvpError, match="exact objects"):
        RenderSettings.of_exact_objects(**option)
