"""The edges of a small mesh as a camera sees it, found without Blender."""

import cv2
import numpy as np
from numpy.typing import NDArray

from viewpoint.angles import Floats
from viewpoint.camera import Camera, project
from viewpoint.mesh import Mesh

SIZE = (640, 640)
SHORTEST_LINE = 40  # pixels at SIZE; shorter ones are clutter


def edge_lines(mesh: Mesh, azimuth: float, elevation: float, tilt: float, distance: float) -> list[Floats]:
    """The outline and inner edges as (N, 2) closed lines, with the object's box running from 0 to 1."""
    camera = Camera.framing(mesh.vertices, azimuth, elevation, distance, SIZE)
    pixels, depths = project(camera.projection, mesh.vertices)
    faces = _nearest_faces(pixels[mesh.faces], depths[mesh.faces])
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    slant = np.abs(normals @ camera.rotation[2]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-30)
    tones = np.sqrt(mesh.tones / max(mesh.tones.max(), 1))
    picture = np.append(tones * (200 + 55 * slant), 0).astype(np.uint8)[faces]
    mask = cv2.morphologyEx((faces >= 0).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    inner = cv2.Canny(cv2.GaussianBlur(cv2.medianBlur(picture, 5), (0, 0), 1.8), 18, 45, L2gradient=True)
    inner *= cv2.erode(mask, np.ones((11, 11), np.uint8))  # the outline is drawn once, from the mask
    contours = [
        line for edges in (mask, inner) for line in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    ]
    turn = cv2.getRotationMatrix2D((0, 0), tilt, 1)[:, :2].T
    low, high = (pixels @ turn).min(axis=0), (pixels @ turn).max(axis=0)
    lines = (_smoothed(line[:, 0] + 0.5) @ turn for line in contours if len(line) > 2 * SHORTEST_LINE)
    return [(line - low) / (high - low) for line in lines]


def _smoothed(line: Floats) -> Floats:
    return np.mean([np.roll(line, shift, axis=0) for shift in range(-3, 4)], axis=0)[::2]


def _nearest_faces(corners: Floats, depths: Floats) -> NDArray[np.intp]:
    """A depth buffer: the face that each pixel shows, or -1. `corners` is (F, 3, 2) and `depths` (F, 3)."""
    planes = np.dstack([corners - 0.5, np.ones_like(depths)])
    faces = np.flatnonzero(np.abs(np.linalg.det(planes)) > 1e-6)
    # Column k holds the x, y and constant terms of corner k's barycentric weight.
    weights = np.linalg.inv(planes[faces])
    closeness = np.einsum("fik,fk->fi", weights, 1 / depths[faces])
    top, bottom = np.ceil(planes[faces, :, 1].min(axis=1)), np.floor(planes[faces, :, 1].max(axis=1))
    owner, y = _spans(top, bottom)
    slope, rest = weights[owner, 0], weights[owner, 1] * y[:, None] + weights[owner, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = -rest / slope
    left, right = np.where(slope > 0, crossing, 0).max(axis=1), np.where(slope < 0, crossing, SIZE[0] - 1).min(axis=1)
    scanline, x = _spans(np.ceil(left), np.floor(right))
    owner, y = owner[scanline], y[scanline]
    near = closeness[owner, 0] * x + closeness[owner, 1] * y + closeness[owner, 2]
    place, nearest = y * SIZE[0] + x, np.zeros(SIZE[0] * SIZE[1])
    np.maximum.at(nearest, place, near)
    shown, winning = np.full(nearest.shape, -1), near == nearest[place]
    shown[place[winning]] = faces[owner[winning]]
    return shown.reshape(SIZE[::-1])


def _spans(first: Floats, last: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every whole number from each `first` to its `last`, with the index of the span that it came from."""
    counts = (last - first + 1).clip(0).astype(int)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + first[owner].astype(int)
