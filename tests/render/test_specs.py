"""What is assumed of vehicles alone."""

from dataclasses import replace

import numpy as np
import pytest

from render.cars.vehicle import Vehicle
from render.job import render_folder
from render.settings import RenderSettings
from render.shots import plan_shots
from tests.render.shapes import QUAD, box, cylinder, write_obj
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.geometry.vehicles import VEHICLE

CLASS_MEMBER = ObjectSpec(stretchable=True, repaintable=True)


@pytest.mark.parametrize("orient_with", ["none", "vehicles"])
def test_only_a_vehicle_loses_a_solid_part(tmp_path, orient_with):
    flanged = cylinder(50, 0, 8, 24), cylinder(20, 8, 48, 64)
    write_obj(tmp_path / "flanged.obj", *flanged, QUAD * 400)
    write_obj(tmp_path / "lever.obj", *flanged, box((25, 0, 40), (15, 4, 4)), box((0, 0, 70), (0.1, 0.1, 22)))
    panels = Vehicle.generate("saloon", (0, 0)).panels
    quads = np.concatenate([panel.points.reshape(-1, 3)[panel.quads()] for panel in panels])
    write_obj(tmp_path / "car.obj", quads[:, [0, 1, 2]], quads[:, [0, 2, 3]], cylinder(4, -0.2, 0, 24))
    settings = RenderSettings(360, (10,), (48, 48), orient_with=orient_with)
    car, flanged, lever = render_folder(tmp_path, tmp_path / "renders", settings).shards
    assert (car.spec, flanged.spec, lever.spec) == (VEHICLE, replace(CLASS_MEMBER, mirror_symmetric=True), CLASS_MEMBER)
    assert np.ptp(car.mesh().vertices[:, 0]) < 2.5
    assert np.ptp(flanged.mesh().vertices, axis=0) == pytest.approx((100, 100, 48))
    assert np.ptp(lever.mesh().vertices, axis=0) == pytest.approx((100, 100, 92))


def test_a_vehicle_of_an_unknown_kind_can_be_stated(tmp_path):
    write_obj(tmp_path / "tram.obj", box((0, 0, 1), (1, 8, 1)))
    settings = RenderSettings(360, (10,), (48, 48), orient_with="none", vehicles=True)
    assert [shard.spec for shard in render_folder(tmp_path, tmp_path / "renders", settings).shards] == [VEHICLE]
    assert "vehicles" not in replace(settings, vehicles=False).stored, "renders that exist stay finished"


def test_random_views_change_only_what_the_spec_allows():
    fixed, varied = (plan_shots(RenderSettings.random(9), "a", range(9), spec) for spec in (ObjectSpec(), VEHICLE))
    assert {(shot.stretch, shot.appearance.paint) for shot in fixed} == {((1, 1, 1), None)}
    assert len({shot.stretch for shot in varied}) == 9
    assert any(shot.appearance.paint for shot in varied)
