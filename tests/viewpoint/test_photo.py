import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from predict import SvpError
from viewpoint.formats.photo import read_photo, upright_size

pillow_heif.register_heif_opener()


def assert_same(loaded, photo, tolerance=5):
    assert loaded.picture.size == photo.size
    assert np.abs(np.asarray(loaded.picture.convert("RGB"), int) - np.asarray(photo)).mean() < tolerance


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"car.{suffix}", "RGB") for suffix in ("JPG", "png", "webp", "tiff", "bmp", "heic", "avif")),
        ("grey.jpg", "L"),
        ("print.jpg", "CMYK"),
        ("print.tif", "CMYK"),
        ("opaque.png", "RGBA"),
        ("voiture é 車.png", "RGB"),
    ],
)
def test_formats(photo, tmp_path, name, mode):
    photo.convert(mode).save(tmp_path / name)
    assert_same(read_photo(tmp_path / name), photo)


@pytest.mark.parametrize(("name", "white"), [("16.png", 65535), ("16.tif", 65535), ("12.png", 4095)])
def test_deep_pictures(photo, tmp_path, name, white):
    Image.fromarray((np.asarray(photo.convert("L")) / 255 * white).astype(np.uint16)).save(tmp_path / name)
    assert_same(read_photo(tmp_path / name), photo, tolerance=1)


@pytest.mark.parametrize("suffix", ["jpg", "heic", "tif", "webp"])
def test_a_rotated_phone_photo_is_set_upright(photo, tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(path := tmp_path / f"phone.{suffix}", exif=exif.tobytes())
    assert_same(read_photo(path), photo)
    assert_same(read_photo(Image.open(path)), photo)
    assert upright_size(path) == photo.size


def test_a_large_jpeg_is_decoded_small_and_answered_in_its_full_pixels(predictor, photo, tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    street, box = Image.new("RGB", (4001, 3000), "grey"), (900, 700, 900 + 10 * photo.width, 700 + 10 * photo.height)
    street.paste(photo.resize((10 * photo.width, 10 * photo.height)), box)
    street.transpose(Image.Transpose.ROTATE_90).save(path := tmp_path / "street.jpg", exif=exif.tobytes())
    assert read_photo(path, lambda *size: 4.5).picture.size == (1001, 750)
    view, whole = predictor.predict(path, box), predictor.predict(street, box)
    assert (view.box, view.image_size, view.azimuth) == (box, street.size, 40)
    assert view.similarity == pytest.approx(whole.similarity, abs=0.03)


def test_a_cut_out_is_cropped_to_what_is_left(photo):
    canvas = Image.new("RGBA", (600, 400), (255, 0, 0, 0))
    canvas.paste(photo, (100, 50))
    loaded = read_photo(canvas)
    assert loaded.checked_box(None) == (100, 50, 100 + photo.width, 50 + photo.height)
    assert loaded.picture.getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize("convert", [lambda a: a, lambda a: a / 255, lambda a: a.astype(int), lambda a: a[..., 0]])
def test_arrays(photo, convert):
    assert_same(read_photo(convert(np.asarray(photo))), photo, tolerance=0.1)


def test_what_cannot_be_read_says_why(photo, tmp_path):
    photo.save(cut := tmp_path / "cut.jpg")
    cut.write_bytes(cut.read_bytes()[:1500])
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "huge.pgm").write_bytes(b"P5 20000 20000 255 ")
    for image, cause in [
        (cut, "truncated"),
        (tmp_path / "text.jpg", "not a picture"),
        (tmp_path / "absent.jpg", "No such file"),
        (tmp_path / "huge.pgm", "256 megapixels"),
        (np.zeros((3, 64, 64), np.uint8), "shape"),
        (Image.new("RGBA", (9, 9)), "transparent"),
    ]:
        with pytest.raises(SvpError, match=cause):
            read_photo(image)


def test_bytes_and_open_files(photo, tmp_path):
    photo.save(path := tmp_path / "car.png")
    with path.open("rb") as file:
        for image in (path.read_bytes(), io.BytesIO(path.read_bytes()), file):
            assert_same(read_photo(image), photo, tolerance=0.1)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(photo, progressive):
    photo.save(file := io.BytesIO(), "JPEG", progressive=progressive)
    np.testing.assert_array_equal(read_photo(file.getvalue()[:-2]).array, read_photo(file.getvalue()).array)
    with pytest.raises(SvpError, match="truncated"):
        read_photo(file.getvalue()[:-200])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_pillow_s_limit_is_neither_changed_nor_applied(photo, tmp_path, monkeypatch, suffix):
    assert Image.MAX_IMAGE_PIXELS == 1024**3 // 12
    photo.save(path := tmp_path / f"car.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert (read_photo(path).size, Image.MAX_IMAGE_PIXELS) == (photo.size, 100)
