"""The crop stage: from a box in a frame to an encoder's input, and from points in that crop back to the frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewpoint.formats.photo import Shrink
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import BACKDROP, Crop, Pixels
from viewpoint.geometry.frame import Detection, Frame

# A JPEG is decoded smaller while each box keeps this many pixels for each one of its crop.
OVERSAMPLING = 1.5
LOOSEST = 0.6  # an object with no box keeps them if it fills this share of the picture
LARGEST_RECTIFIED = 1024  # pixels
# An object's outline within its box is taken to be this, between an ellipse and the box.
_CIRCLE = np.stack([wave(np.linspace(0, 2 * np.pi, 33)) for wave in (np.cos, np.sin)], 1)
OUTLINE = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** 0.8


@dataclass(frozen=True)
class Roi:
    """A region of interest: a crop, and all that later stages need of its frame."""

    pixels: Pixels
    detection: Detection
    box: Box
    image_size: tuple[int, int]
    time: float | None
    camera: Camera | None
    window: Box  # what the crop shows, in the frame or else in the picture of `rectified`
    rectified: Camera | None = None  # an upright camera that faces the box
    whole: Frame | None = None  # a small copy of the frame, where the object's box in it may be cropped again
    camera_is_assumed: bool = False

    @property
    def aspect(self) -> float:
        return self.window.width / self.window.height

    @property
    def facing(self) -> Floats:
        """The rotation to the frame's camera from an upright one that faces the box. Estimates are for the latter."""
        return self.camera.facing(self.camera.rays([self.box.centre])[0]) if self.camera else np.eye(3)

    def to_frame(self, points: Floats) -> Floats:
        """From (N, 2) shares of the crop to pixels."""
        points = points * (self.window.width, self.window.height) + self.window[:2]
        if self.camera and self.rectified:
            return self.camera.pixels(self.rectified.rays(points) @ self.facing.T)
        return points

    def box_in_frame(self, shares: Floats) -> Box:
        """From a box in shares of the crop."""
        x1, y1, x2, y2 = shares
        x, y = (x1 + x2) / 2, (y1 + y2) / 2
        middles = self.to_frame(np.array([(x1, y), (x, y1), (x2, y), (x, y2)]))
        return Box(*middles.min(axis=0).tolist(), *middles.max(axis=0).tolist()).clipped(*self.image_size)


def cut_out(frame: Frame, detection: Detection, crop: Crop) -> Roi:
    """Raises SvpError if the box does not fit the frame."""
    box, camera = frame.checked_box(detection.box), frame.camera and frame.camera.for_picture(*frame.size)
    common = replace(detection, box=box), box, frame.size, frame.time, camera
    if camera is None:
        return Roi(crop(frame.pixels, box.scaled(*frame.scale)), *common, crop.window(box))
    pixels, framed, rectified = _rectify(frame, box, camera, crop)
    return Roi(crop(pixels, framed), *common, crop.window(framed), rectified)


def cut_out_whole(frame: Frame, detection: Detection, crop: Crop) -> Roi:
    """For a picture whose object may have a margin round it."""
    whole = frame.reduced(min(frame.picture.size) / (OVERSAMPLING * crop.size / LOOSEST))
    return replace(cut_out(whole, detection, crop), whole=whole)


def cut_square(frame: Frame, detection: Detection, crop: Crop) -> Roi:
    """As a camera that faced the box would see it, with nothing stretched. The frame must have a camera."""
    assert frame.camera
    box, camera = frame.checked_box(detection.box), frame.camera.for_picture(*frame.size)
    pixels, framed, rectified = _rectify(frame, box, camera, crop, square=True)
    common = replace(detection, box=box), box, frame.size, frame.time, camera
    return Roi(crop(pixels, framed), *common, crop.window(framed), rectified)


def shrink_for(boxes: Sequence[Box | None], crop: Crop) -> Shrink:
    """No larger than the crops of those boxes need."""
    shortest = min((min(box.width, box.height) for box in boxes if box), default=math.inf)
    share = LOOSEST if None in boxes else 1
    return lambda width, height: min(share * width, share * height, shortest) / (OVERSAMPLING * crop.size)


def _rectify(frame: Frame, box: Box, camera: Camera, crop: Crop, square: bool = False) -> tuple[Pixels, Box, Camera]:
    """Off the axis objects stretch, and they lean if the camera is not level. This view of the box undoes that."""
    import cv2  # slow to import

    facing = camera.facing(camera.rays([box.centre])[0])
    rays = camera.rays(box.centre + OUTLINE * (box.width / 2, box.height / 2)) @ facing
    outline = rays[:, :2] / rays[:, 2:]
    framed = Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
    if square:
        framed = Box(-1, -1, 1, 1).scaled(*[max(framed.width, framed.height) / 2] * 2)
    window = framed.grown(1.2)
    shorter, longer = sorted((window.width, window.height))
    native = frame.scale[0] * camera.fx  # a small box is enlarged, so that resampling it twice blurs it no more
    focal = min(max(OVERSAMPLING * crop.size / shorter, native), 2 * native)
    focal = min(max(focal, 8 / shorter), LARGEST_RECTIFIED / longer)
    rectified = Camera(focal, focal, -window.x1 * focal, -window.y1 * focal)
    # OpenCV counts from the centres of pixels, and we from their corners.
    to_centres = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    source, target = to_centres @ np.diag([*frame.scale, 1]) @ camera.intrinsics, to_centres @ rectified.intrinsics
    size = math.ceil(window.width * focal), math.ceil(window.height * focal)
    maps = cv2.initUndistortRectifyMap(source, np.array(camera.distortion), facing.T, target, size, cv2.CV_32FC1)
    pixels = cv2.remap(frame.array, *maps, cv2.INTER_CUBIC, borderValue=(BACKDROP,) * 3)
    return pixels, framed.shifted(-window.x1, -window.y1).scaled(focal, focal), rectified
