import pytest

from render.settings import Engine, RenderSettings, parse_elevations, parse_size
from render.shots import plan_shots
from viewpoint.errors import SvpError
from viewpoint.geometry.objects import ObjectSpec


def test_the_default_grid_is_the_thesis_s():
    viewpoints = RenderSettings().grid().tolist()
    assert sorted(viewpoints) == [[azimuth, elevation] for azimuth in range(360) for elevation in range(2, 23)]
    assert parse_elevations("2:22:1") == RenderSettings().stored["elevations"]


def test_other_classes_are_also_seen_from_below_unless_the_elevations_are_given():
    usual, given = RenderSettings(), RenderSettings(elevations=parse_elevations("2:22:1"))
    elevations = usual.grid(ObjectSpec())[:, 1]
    assert (len(elevations), elevations.min(), elevations.max()) == (usual.view_count, -45, 55)
    assert given.grid(ObjectSpec()).tolist() == usual.grid().tolist()
    assert given.stored != usual.stored
    shots = plan_shots(RenderSettings.random(200), "aeroplane", range(200), ObjectSpec())
    assert 20 < sum(shot.elevation < -10 for shot in shots) < 60


@pytest.mark.parametrize(("step", "count"), [(0.1, 3600), (7, 52), (360 / 7, 7), (360, 1)])
def test_the_circle_never_repeats_its_start(step, count):
    assert len(RenderSettings(step, (0,)).grid()) == count


@pytest.mark.parametrize(
    ("text", "elevations"),
    [
        ("5", (5,)),
        ("15, 5,5", (5, 15)),
        ("-10:10:10", (-10, 0, 10)),
        ("0:0.3:0.1", (0, 0.1, 0.2, 0.3)),
        ("1:2", (1, 2)),
    ],
)
def test_elevations(text, elevations):
    assert parse_elevations(text) == elevations


@pytest.mark.parametrize("text", ["", "low", "5:1:1", "1:5:0", "1:2:3:4", "0:90:1e-9", "0:inf:1"])
def test_bad_elevations(text):
    with pytest.raises(SvpError, match="FIRST:LAST:STEP"):
        parse_elevations(text)


def test_equal_settings_are_stored_alike():
    typed, exact = (
        RenderSettings(10, [8], distance=2, engine="cycles"),
        RenderSettings(10.0, (8.0,), distance=2.0, engine=Engine.CYCLES),
    )
    assert repr(typed) == repr(exact)


def test_sizes():
    assert (parse_size("320X200"), parse_size("64")) == ((320, 200), (64, 64))


@pytest.mark.parametrize(
    "options",
    [{"azimuth_step": 0}, {"azimuth_step": 1e-6}, {"elevations": (95,)}, {"size": (9000, 64)}, {"distance": 0.1}],
)
def test_limits(options):
    with pytest.raises(SvpError):
        RenderSettings(**options)
