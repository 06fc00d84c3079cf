"""Photos as people have them, turned into upright eight-bit frames."""

import io
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.crop import BACKDROP, Pixels
from viewpoint.geometry.frame import Frame

type ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Image.Image | np.ndarray | Frame
# From an upright photo's width and height, how many times smaller it may be decoded.
Shrink = Callable[[int, int], float]

# The formats are named one by one, because Pillow hands some others (EPS) to outside programs.
SUFFIXES = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **{f".{name.lower()}": name for name in ("PNG", "WEBP", "BMP", "AVIF", "GIF")},
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".ppm", ".pgm"), "PPM"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIF"),
}
FORMATS = list(dict.fromkeys(SUFFIXES.values()))
MOST_PIXELS = 256_000_000
QUARTER_TURNS = {5, 6, 7, 8}  # EXIF orientations
END_OF_JPEG = b"\xff\xd9"
_PILLOW = threading.Lock()


def read_photo(image: ImageLike, shrink: Shrink = lambda width, height: 1) -> Frame:
    """Raises SvpError, with the cause, if it is not a readable picture."""
    if isinstance(image, Frame):
        return image
    with _plain_errors():
        if isinstance(image, np.ndarray):
            return _frame(_eight_bit(image))
        if isinstance(image, Image.Image):
            with _PILLOW:  # threads may share the caller's picture, which decodes on first use
                image.load()
                turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
            return _frame(ImageOps.exif_transpose(image) if turned else image)
        if isinstance(image, str | os.PathLike):
            with Path(image).open("rb") as file:
                return _frame(*_decode(file, shrink))
        contents = image if isinstance(image, bytes | bytearray | memoryview) else image.read()
        return _frame(*_decode(io.BytesIO(contents), shrink))


def upright_size(path: Path) -> tuple[int, int]:
    """A JPEG's is read from its header alone."""
    with _plain_errors(), path.open("rb") as file:
        return _jpeg_size(_open(file)) or read_photo(path).size


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def picture_finder(folder: Path) -> Callable[[str], Path]:
    """From a name without its suffix to the picture in `folder`. A number need not have its leading zeros."""

    @cache
    def pictures(parent: Path) -> dict[str, Path]:
        by_stem = {path.stem: path for path in sorted(filter(is_picture, parent.glob("*")))}
        return {str(int(stem)): path for stem, path in by_stem.items() if stem.isdecimal()} | by_stem

    return lambda name: pictures((path := folder / name).parent).get(path.name, path)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise SvpError("not a picture in a format that SVP reads") from None
    except SvpError:
        raise
    except Exception as error:  # each decoder fails in its own way on a damaged file
        raise SvpError(f"cannot be read: {cause_of(error)}") from error


def _open(file: BinaryIO) -> Image.Image:
    """The other decoders take longer to import than a photo takes to predict, so JPEG and PNG are tried first."""
    with _no_limit():
        try:
            picture = Image.open(file, formats=FORMATS[:2])
        except UnidentifiedImageError:
            import pi_heif

            pi_heif.register_heif_opener()
            picture = Image.open(file, formats=FORMATS)
    if picture.width * picture.height > MOST_PIXELS:
        raise SvpError(f"larger than the limit of {MOST_PIXELS // 10**6} megapixels")
    return picture


def _jpeg_size(picture: Image.Image) -> tuple[int, int] | None:
    if picture.format not in {"JPEG", "MPO"}:
        return None
    turned = picture.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
    return (picture.height, picture.width) if turned else picture.size


def _decode(file: BinaryIO, shrink: Shrink, may_lack_end: bool = True) -> tuple[Image.Image, tuple[int, int] | None]:
    """The upright picture, and its full size if it may be smaller than that."""
    picture = _open(file)
    if (full_size := _jpeg_size(picture)) and (factor := shrink(*full_size)) >= 2:
        picture.draft(None, (math.ceil(picture.width / factor), math.ceil(picture.height / factor)))
    try:
        checked_again = picture.format == "TIFF" and math.prod(picture.size) > (Image.MAX_IMAGE_PIXELS or 0)
        with _no_limit() if checked_again else nullcontext():
            picture.load()
    except OSError:
        if not (full_size and may_lack_end):
            raise
        # If nothing but the end marker is missing, what is put before a new one cannot show.
        file.seek(0)
        contents, endings = file.read(), (filler * 256 + END_OF_JPEG for filler in (b"\x00", b"\xaa"))
        one, other = (_decode(io.BytesIO(contents + ending), shrink, False) for ending in endings)
        if one[0].tobytes() != other[0].tobytes():
            raise
        return one
    ImageOps.exif_transpose(picture, in_place=True)
    return picture, full_size


@contextmanager
def _no_limit() -> Iterator[None]:
    """Pillow's limit on pixels would refuse a phone's 200 million. It is the calling program's, so it is put back."""
    with _PILLOW:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _frame(pixels: Image.Image | Pixels, full_size: tuple[int, int] | None = None) -> Frame:
    if isinstance(pixels, np.ndarray) and pixels.shape[2:] != (4,):
        return Frame(pixels, size := (pixels.shape[1], pixels.shape[0]), Box(0, 0, *size))
    picture = Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
    if picture.mode.startswith(("I", "F")):
        return _frame(_eight_bit(np.asarray(picture)))
    size = full_size or picture.size
    if not picture.has_transparency_data:
        return Frame(picture if picture.mode in {"RGB", "L"} else picture.convert("RGB"), size, Box(0, 0, *size))
    cut_out = picture.convert("RGBA")
    if (extent := mask_to_box(np.asarray(cut_out.getchannel("A")))) is None:
        raise SvpError("wholly transparent")
    flat = Image.new("RGB", picture.size, (BACKDROP,) * 3)
    flat.paste(cut_out, mask=cut_out)
    return Frame(flat, size, extent)


def _eight_bit(array: np.ndarray) -> Pixels:
    if not array.size or array.shape[2:] not in {(), (1,), (3,), (4,)} or array.ndim < 2:
        raise SvpError(f"an array must have the shape (height, width) or (height, width, 3 or 4), not {array.shape}")
    if array.dtype != np.uint8:
        # Cameras store 10, 12 or 14 bits in 16, so white is the smallest usual depth that holds the brightest pixel.
        array = np.nan_to_num(array)
        peak = float(array.max())
        white = 1 if peak < 2 else next((2**bits - 1 for bits in range(8, 17, 2) if peak < 2**bits), peak)
        array = np.rint(array * np.float32(255 / white)).clip(0, 255).astype(np.uint8)
    return array[..., 0] if array.shape[2:] == (1,) else array
