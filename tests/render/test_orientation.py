import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.cars.design import STYLES
from render.cars.vehicle import Vehicle
from render.clutter import find_aerial, find_clutter
from render.job import render_folder
from render.orientation import AXES, Orientation, StatedOrientations
from render.recognition import Basis, recognise
from render.settings import RenderSettings
from render.sources import CadFile
from render.symmetry import propose_orientations
from tests.render.shapes import QUAD, box, cylinder
from viewpoint.errors import SvpError
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.geometry.vehicles import VEHICLE

UPRIGHT = [(up, front) for up in AXES for front in AXES if up[-1] != front[-1]]


def triangles_of(style):
    panels = Vehicle.generate(style, (3,)).panels
    quads = np.concatenate([panel.points.reshape(-1, 3)[panel.quads()] for panel in panels])
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def clutter_in(triangles, spec=VEHICLE):
    return np.any(list(find_clutter(triangles, spec).values()), axis=0)


@pytest.fixture(scope="module")
def car():
    return triangles_of("estate")


@pytest.mark.parametrize(("up", "front"), UPRIGHT)
def test_an_orientation_is_a_rotation_to_z_up_and_minus_y_front(up, front):
    matrix = Orientation(up, front).matrix
    assert np.linalg.det(matrix) == pytest.approx(1)
    np.testing.assert_allclose(matrix @ np.c_[AXES[up], AXES[front]], np.c_[AXES["Z"], AXES["-Y"]])


@settings(max_examples=12)
@given(st.sampled_from(UPRIGHT), st.sampled_from([0, 0, -30, 12.5]))
def test_geometry_proposes_the_true_orientation_among_few(car, axes, turn):
    truth = Orientation(*axes, turn).matrix
    proposals = propose_orientations(car @ truth)
    assert len(proposals) <= 9
    assert any(np.allclose(proposal.matrix, truth, atol=0.01) for proposal in proposals)


@pytest.mark.parametrize("style", STYLES)
def test_nothing_of_a_bare_vehicle_is_clutter(style):
    triangles = triangles_of(style)
    assert not clutter_in(triangles).any()
    assert not find_aerial(triangles, VEHICLE).any()


@pytest.mark.parametrize(
    "prop", [QUAD * 50, QUAD * (1.1, 2.4, 0) + (0, 0, 0.01), box((0, 0, -0.1), (3, 3, 0.1)), box((0, 0, 4), (8, 8, 4))]
)
def test_floors_shadows_turntables_and_rooms_are_found(car, prop):
    marks = clutter_in(np.concatenate([car, prop]))
    assert marks.tolist() == [False] * len(car) + [True] * len(prop)


@pytest.mark.parametrize(
    "strays",
    [
        [cylinder(0.35, 0, 0.2, 200) + (4, 0, 0)],
        [box((40, 0, 0), (1, 1, 1)), box((0, -900, 0), (3, 3, 3))],
        [box((9, 9, 0.1), (0.1, 0.1, 0.1)), QUAD * 50],
        [box((90, 9, 0.1), (0.1, 0.1, 0.1)), QUAD * 9],
    ],
)
def test_parts_left_far_away_are_found(car, strays):
    marks = clutter_in(np.concatenate([car, *strays]))
    assert (marks[: len(car)].any(), marks[len(car) :].all()) == (False, True)


def test_other_objects_keep_their_loose_parts_and_housings():
    screw = cylinder(0.02, 0, 0.1, 300)
    for parts in ([box((0, 0, 0), (1, 1, 1))], [box((0, 0, -1), (1, 1, 0.1)), box((0, 0, 2), (0.2, 0.2, 0.2))]):
        assert not clutter_in(np.concatenate([screw, *parts]), ObjectSpec()).any()


def test_a_table_keeps_its_top_and_a_car_loses_its_aerial(car):
    legs = [box((x, y, 0.35), (0.03, 0.03, 0.35)) for x in (-0.6, 0.6) for y in (-0.35, 0.35)]
    assert not clutter_in(np.concatenate([*legs, box((0, 0, 0.72), (0.8, 0.5, 0.02))])).any()
    marks = find_aerial(np.concatenate([car, box((0, 1, 1.8), (0.004, 0.004, 0.35))]), VEHICLE)
    assert (marks[: len(car)].sum(), marks[len(car) :].sum()) == (0, 12)


def test_the_nearest_file_and_the_exact_name_decide(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "orientation.csv").write_text("Fleet\nModel;Up;Front\n\nmore\\Van;+y;z-\n*;Z;X\n")
    (tmp_path / "more/orientation.csv").write_text("model,up,front,turn\nbus.obj,-Z,Y,12.5\nbad,X,-X,\n")

    def stated(name, root=tmp_path):
        return StatedOrientations().of(CadFile(name, root / name, root / name))

    found = [stated(f"more/{name}") for name in ("van.fbx", "bus.obj", "car.glb")]
    assert found == [Orientation("Y", "-Z"), Orientation("-Z", "Y", 12.5), Orientation("Z", "X")]
    assert stated("car.glb", tmp_path / "more") is None
    with pytest.raises(SvpError, match=r"orientation\.csv, line 3: up and front must be different"):
        stated("more/bad.obj")


def test_an_accent_matches_however_the_file_system_stores_it(tmp_path):
    (tmp_path / "orientation.csv").write_text("model,up,front\nCitro\u00ebn,Y,X\n", encoding="utf-8-sig")
    path = tmp_path / "Citroe\u0308n.obj"
    assert StatedOrientations().of(CadFile(path.stem, path, path)) == Orientation("Y", "X")


def test_a_model_that_looks_alike_from_all_round_is_doubtful(hog_model, photo):
    proposals = [Orientation(), Orientation("Z", "Y")]
    decision = recognise(hog_model, proposals, lambda *_: (photo, Box(0, 0, *photo.size)))
    assert decision.basis is Basis.DOUBTFUL


def test_a_doubtful_model_is_left_out_until_the_advised_line_is_added(scenes, hog_model, tmp_path):
    shutil.copy(scenes / "markers.blend", tmp_path)
    grid = RenderSettings(180, (10,), (48, 48), orient_with=hog_model)
    report = render_folder(tmp_path, tmp_path / "renders", grid)
    [cause] = report.failures.values()
    assert not report.shards
    line, header = cause.split("add the line ")[1].split(" in ")[0].split(" under the header ")
    (tmp_path / "orientation.csv").write_text(f"{header}\n{line}\n")
    assert render_folder(tmp_path, tmp_path / "renders", grid).shards[0].header.findings["basis"] == Basis.STATED
