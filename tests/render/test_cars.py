import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.cars.design import STYLES, VARIANTS
from render.cars.fleet import generate_fleet
from render.cars.panel import Panel, tube
from render.cars.two_wheelers import TWO_WHEELERS
from render.cars.vehicle import Vehicle

SOME_HAVE = {"cargo", "livery", "amber", "helmet", "skin", "hair", "jacket", "trousers", "luggage"}


def points_of(vehicle, finish=None):
    return np.concatenate(
        [p.points.reshape(-1, 3)[p.quads().ravel()] for p in vehicle.panels if finish in (None, p.finish)]
    )


@pytest.mark.parametrize("style", [*STYLES, *VARIANTS])
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6))
def test_vehicles_stand_on_the_ground_facing_minus_y(style, seed):
    vehicle = Vehicle.generate(style, (seed,))
    points, size = points_of(vehicle), vehicle.design.size
    assert all(np.isfinite(panel.normals).all() for panel in vehicle.panels)
    assert points[:, 2].min() == pytest.approx(0, abs=0.01)
    assert np.ptp(points[:, 1]) == pytest.approx(size.length, abs=0.15)
    assert points_of(vehicle, "glass")[:, 2].max() < size.height + 0.02 < points[:, 2].max() + 0.15
    assert points[:, 0].min() == -points[:, 0].max()
    assert points_of(vehicle, "reflector")[:, 1].max() < -size.length / 4, "headlights"
    assert points_of(vehicle, "red lens")[:, 1].min() > 0, "tail and brake lights"
    assert {panel.finish for panel in vehicle.panels} | SOME_HAVE == set(vehicle.finishes)


@pytest.mark.parametrize("style", TWO_WHEELERS)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_two_wheelers_and_their_riders_are_life_size_and_face_minus_y(style, seed):
    vehicle = Vehicle.generate(style, (seed,))
    points, finishes = points_of(vehicle), {panel.finish for panel in vehicle.panels}
    width, length, height = np.ptp(points, axis=0)
    assert all(np.isfinite(panel.normals).all() for panel in vehicle.panels) and finishes <= set(vehicle.finishes)
    assert points[:, 2].min() == pytest.approx(0, abs=0.01)
    assert 0.5 < width < 0.9 and 1.55 < length < 2.5 and (1.4 if "jacket" in finishes else 0.9) < height < 2
    if "white lens" in finishes:
        assert points_of(vehicle, "white lens")[:, 1].max() < 0 < points_of(vehicle, "red lens")[:, 1].min()


def test_a_tube_faces_outwards():
    panel = tube("paint", [(0, 0, 0), (0, 1, 1), (0, 1, 3)], [0.1, 0.2, 0.1])
    assert (Panel.smooth("paint", panel.points).normals * panel.normals).sum(-1)[2].min() > 0.7


def test_the_seed_decides_the_vehicle():
    first, again, other = (Vehicle.generate("suv", (seed,)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(points_of(first), points_of(again))
    assert first.finishes == again.finishes
    assert first.design != other.design


def test_existing_files_are_kept(tmp_path):
    (edited := tmp_path / "saloon-0-000.blend").write_text("my edits")
    assert generate_fleet(tmp_path, count=1) == [edited]
    assert edited.read_text() == "my edits"
