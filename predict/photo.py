"""Photos as people have them, turned into upright eight-bit pictures."""

import math
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.crop import BACKDROP

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray
BoxLike = Sequence[float] | np.ndarray
# From an upright photo's width and height, how many times smaller it may be decoded.
Shrink = Callable[[int, int], float]

SUFFIXES = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **{f".{name.lower()}": name for name in ("PNG", "WEBP", "BMP", "AVIF", "GIF")},
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".ppm", ".pgm"), "PPM"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIF"),
}
# Named one by one, because Pillow hands some others (EPS) to outside programs.
FORMATS = list(dict.fromkeys(SUFFIXES.values()))
MOST_PIXELS = 256_000_000
QUARTER_TURNS = {5, 6, 7, 8}  # EXIF orientations
_DECODING = threading.Lock()

# Pillow's own limit would refuse a 200-megapixel phone photo. It raises at twice this value, and warns at it.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Photo:
    """Sizes and boxes are in the pixels of the upright photo at its full size."""

    picture: Image.Image  # upright, RGB or L, and perhaps smaller than `size`
    size: tuple[int, int]
    extent: Box  # the whole photo, or what a cut-out leaves of it

    @classmethod
    def load(cls, image: ImageLike, shrink: Shrink = lambda width, height: 1) -> "Photo":
        """Raises SvpError, with the cause, if it is not a readable picture."""
        with _plain_errors():
            if isinstance(image, np.ndarray):
                return cls._flattened(_array_to_picture(image))
            if isinstance(image, Image.Image):
                with _DECODING:  # the caller's picture may be in several queries, and decodes on first use
                    image.load()
                    turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
                return cls._flattened(ImageOps.exif_transpose(image) if turned else image)
            with Path(image).open("rb") as file:
                return cls._flattened(*_decode(_open(file), shrink))

    @classmethod
    def _flattened(cls, picture: Image.Image, full_size: tuple[int, int] | None = None) -> "Photo":
        size = full_size or picture.size
        if picture.mode.startswith(("I", "F")):
            picture = _array_to_picture(np.asarray(picture))
        if not picture.has_transparency_data:
            return cls(picture if picture.mode in {"RGB", "L"} else picture.convert("RGB"), size, Box(0, 0, *size))
        cut_out = picture.convert("RGBA")
        if (extent := mask_to_box(np.asarray(cut_out.getchannel("A")))) is None:
            raise SvpError("wholly transparent")
        flat = Image.new("RGB", picture.size, (BACKDROP,) * 3)
        flat.paste(cut_out, mask=cut_out)
        return cls(flat, size, extent)

    def checked_box(self, box: BoxLike | None) -> Box:
        if box is not None and len(box) != 4:
            raise SvpError(f"a box is (x1, y1, x2, y2), but this one has {len(box)} values")
        checked = Box(*map(float, self.extent if box is None else box))
        checked.check_fits(*self.size)
        return checked


def upright_size(path: Path) -> tuple[int, int]:
    """A JPEG's is read from its header alone."""
    with _plain_errors(), path.open("rb") as file:
        picture = _open(file)
        return _jpeg_size(picture) or ImageOps.exif_transpose(picture).size


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise SvpError("not a picture in a format that SVP reads") from None
    except Image.DecompressionBombError:
        raise SvpError(f"larger than the limit of {MOST_PIXELS // 10**6} megapixels") from None
    except SvpError:
        raise
    except Exception as error:  # each decoder fails in its own way on a damaged file
        raise SvpError(f"cannot be read: {cause_of(error)}") from error


def _open(file: BinaryIO) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS[:2])
    except UnidentifiedImageError:  # the other decoders take longer to import than a photo takes to predict
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(file, formats=FORMATS)


def _jpeg_size(picture: Image.Image) -> tuple[int, int] | None:
    if picture.format not in {"JPEG", "MPO"}:
        return None
    turned = picture.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
    return (picture.height, picture.width) if turned else picture.size


def _decode(picture: Image.Image, shrink: Shrink) -> tuple[Image.Image, tuple[int, int] | None]:
    """The upright picture, and its full size if it may be smaller than that."""
    if (full_size := _jpeg_size(picture)) and (factor := shrink(*full_size)) >= 2:
        picture.draft(None, (math.ceil(picture.width / factor), math.ceil(picture.height / factor)))
    picture.load()
    ImageOps.exif_transpose(picture, in_place=True)
    return picture, full_size


def _array_to_picture(array: np.ndarray) -> Image.Image:
    if not array.size or array.shape[2:] not in {(), (1,), (3,), (4,)} or array.ndim < 2:
        raise SvpError(f"an array must have the shape (height, width) or (height, width, 3 or 4), not {array.shape}")
    if array.dtype != np.uint8:
        # Cameras store 10, 12 or 14 bits in 16, so white is the smallest usual depth that holds the brightest pixel.
        array = np.nan_to_num(array)
        peak = float(array.max())
        white = 1 if peak < 2 else next((2**bits - 1 for bits in range(8, 17, 2) if peak < 2**bits), peak)
        array = np.rint(array * np.float32(255 / white)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
