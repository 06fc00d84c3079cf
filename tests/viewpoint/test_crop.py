import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from viewpoint.errors import SvpError
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.crop import BACKDROP, Crop


@given(st.integers(20, 60), st.integers(20, 60), st.integers(230, 500), st.integers(230, 500))
def test_the_object_lands_three_pixels_inside_the_crop(x, y, width, height):
    mask = np.zeros((600, 600), np.uint8)
    mask[y : y + height, x : x + width] = 255
    crop = Crop(227)(Image.fromarray(mask), mask_to_box(mask))
    assert crop.shape == (227, 227, 3)
    assert mask_to_box(crop[..., 0]) == (3, 3, 224, 224)


def test_beyond_the_picture_is_backdrop():
    crop = Crop(100, padding=0)(Image.new("RGB", (50, 50), "white"), Box(-50, 0, 50, 50))
    assert (crop[:, :50] == BACKDROP).all()
    assert (crop[:, 50:] == 255).all()


def test_grey_is_a_choice():
    red, box = Image.new("RGB", (50, 50), "red"), Box(10, 10, 40, 40)
    assert Crop(32)(red, box)[16, 16].tolist() == [76, 76, 76]
    assert Crop(32, grey=False)(red, box)[16, 16].tolist() == [255, 0, 0]


@given(st.floats(-100, 100), st.floats(-100, 100), st.floats(2, 300), st.floats(2, 300))
def test_any_accepted_box_can_be_cropped(x, y, width, height):
    box = Box(x, y, x + width, y + height)
    try:
        box.check_fits(120, 90)
    except SvpError:
        assume(False)
    assert (Crop(64)(Image.new("L", (120, 90), 255), box) == 255).mean() > 0.05


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((50, 10, 20, 40), "empty"),
        ((10, 10, 10, 40), "empty"),
        ((200, 0, 300, 50), "outside"),
        ((0, 0, 1e9, 1e9), "outside"),
        ((0.1, 0.2, 0.8, 0.9), "not fractions"),
        ((0, 0, float("nan"), 9), "not a number"),
    ],
)
def test_impossible_boxes_name_their_cause(box, cause):
    with pytest.raises(SvpError, match=cause):
        Box(*box).check_fits(100, 100)
