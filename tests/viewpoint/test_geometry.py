import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from viewpoint.geometry.angles import angle_error, signed_difference, viewpoint_to_rotation
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.framing import MARGIN, Framing, project
from viewpoint.geometry.pose import Pose, look_along

azimuths, elevations = st.floats(-720, 720), st.floats(-90, 90)
CAR = np.array([(x, y, z) for x in (-0.9, 0.9) for y in (-2.2, 2.2) for z in (0, 1.4)])
NOSE, TAIL = (0, -2.2, 0.7), (0, 2.2, 0.7)


@pytest.mark.parametrize(("a", "b", "error"), [(359, 1, 2), (0, 360, 0), (0, 180, 180), (-10, 10, 20), (90, 300, 150)])
def test_errors_wrap(a, b, error):
    assert angle_error(a, b) == angle_error(b, a) == error


@given(azimuths, st.floats(-179, 179))
def test_a_turn_is_recovered(start, turn):
    assert signed_difference(start + turn, start) == pytest.approx(turn, abs=1e-9)


@given(azimuths, elevations)
def test_rotation_is_pascal3d_s(azimuth, elevation):
    expected = Rotation.from_euler("zx", [-azimuth, elevation - 90], degrees=True).as_matrix()
    np.testing.assert_allclose(viewpoint_to_rotation(azimuth, elevation), expected, atol=1e-9)


def nose_and_tail(azimuth, elevation=0):
    return project(Framing.of(CAR, azimuth, elevation, 2, (200, 100)).projection, np.array([NOSE, TAIL]))


def test_the_convention_in_pixels():
    assert nose_and_tail(0)[1].argmin() == 0, "azimuth 0 looks at the front"
    assert nose_and_tail(180)[1].argmin() == 1
    assert nose_and_tail(90)[0][:, 0].argmin() == 0, "at azimuth 90 the nose is on the left"
    assert nose_and_tail(0, 30)[0][:, 1].argmax() == 0, "from above, the near end is lower"


@given(azimuths, elevations, st.floats(0.6, 100), st.floats(0.01, 1000))
def test_every_view_fills_the_frame_at_any_scale(azimuth, elevation, distance, scale):
    points = (CAR + 7) * scale
    pixels, depths = project(Framing.of(points, azimuth, elevation, distance, (256, 176)).projection, points)
    low, high = pixels.min(axis=0), (256, 176) - pixels.max(axis=0)
    assert (depths > 0).all()
    np.testing.assert_allclose(low, high, atol=1e-6)
    assert low.min() == pytest.approx(MARGIN)


tilts, offsets = st.floats(-180, 180), st.floats(-1.2, 1.2)


@given(azimuths, st.one_of(elevations, st.sampled_from([-90, 90])), st.one_of(tilts, st.just(180)), offsets, offsets)
def test_a_pose_s_angles_give_it_back_anywhere_in_the_picture(azimuth, elevation, tilt, x, y):
    ahead = Pose.from_viewpoint(azimuth, elevation, tilt)
    angles = ahead.seen_by(look_along(np.array([x, y, 1]))).angles
    np.testing.assert_allclose(Pose.from_viewpoint(*angles).R, ahead.R, atol=1e-6)
    assert angles[1] == pytest.approx(elevation, abs=1e-6)
    assert abs(elevation) > 89 or angle_error(angles, (azimuth, elevation, tilt)).max() < 1e-6


@given(azimuths, st.floats(-60, 60), st.floats(-30, 30), st.floats(-20, 20), st.floats(8, 50))
def test_an_object_on_the_road_gets_its_true_rotation_and_heading(heading, pitch, roll, right, ahead):
    camera, place = Camera(900, 950, pitch=pitch, roll=roll), np.array([right, ahead, -6])
    ray = Pose.from_viewpoint(0, pitch, roll).R @ place
    bearing, elevation = np.degrees([np.arctan2(right, ahead), np.arctan2(6, np.hypot(right, ahead))])
    pose = Pose.from_viewpoint(heading - bearing, elevation).seen_by(camera.facing(ray))
    np.testing.assert_allclose(pose.R, Pose.from_viewpoint(heading, pitch, roll).R, atol=1e-9)
    assert camera.bearing(ray) == pytest.approx(bearing)
    assert angle_error(pose.with_azimuth(10).angles, (10, *pose.angles[1:])).max() < 1e-6


@given(st.floats(0, 1280), st.floats(0, 720))
def test_a_pixel_s_ray_leads_back_to_it_through_distortion(x, y):
    camera = Camera(1000, 1050, distortion=(-0.1, 0.02, 0.001, 0)).for_picture(1280, 720)
    assert camera.pixels(camera.rays([(x, y)]))[0] == pytest.approx((x, y), abs=0.01)
