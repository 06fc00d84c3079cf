"""What is true of vehicles alone."""

from viewpoint.geometry.objects import ObjectSpec

VEHICLE = ObjectSpec(mirror_symmetric=True, stretchable=True, repaintable=True, upright=True, on_road=True)
VEHICLE_CLASSES = ("car", "van", "truck", "bus")
CAR_KEYPOINTS = (
    "left_front_wheel",
    "left_back_wheel",
    "right_front_wheel",
    "right_back_wheel",
    "upper_left_windshield",
    "upper_right_windshield",
    "upper_left_rearwindow",
    "upper_right_rearwindow",
    "left_front_light",
    "right_front_light",
    "left_back_trunk",
    "right_back_trunk",
)
