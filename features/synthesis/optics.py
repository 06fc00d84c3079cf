"""What a camera does to a scene: exposure, colour, night, glare, blur, noise, interlacing and compression."""

import cv2
import numpy as np

from features.synthesis.textures import noise
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

# Small pictures mostly come from video: those under so many pixels long, and the shares of them and of the others.
SMALL, SMALL_VIDEO_SHARE, VIDEO_SHARE = 60, 0.45, 0.08


def photograph(scene: Floats, scale: float, rng: np.random.Generator, may_be_video: bool = True) -> Pixels:
    """An (H, W, 3) scene from 0 to 1 as a photo, `scale` times its size."""
    video = may_be_video and rng.random() < (SMALL_VIDEO_SHARE if scale * max(scene.shape) < SMALL else VIDEO_SHARE)
    picture = _expose(scene.clip(0, 1.5), video, rng)
    if rng.random() < 0.12:
        picture = _with_glare(picture, rng)
    if rng.random() < 0.2:
        sigmas = rng.uniform(0.3, 1.2), rng.uniform(0.3, 0.8)
        picture = cv2.GaussianBlur(picture, (0, 0), sigmas[0], sigmaY=sigmas[1])
    if rng.random() < (0.25 if video else 0.04):
        picture = _with_motion_blur(picture, rng)
    size = max(round(picture.shape[1] * scale), 4), max(round(picture.shape[0] * scale), 4)
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if rng.random() < 0.8 else cv2.INTER_LINEAR)
    if video and rng.random() < 0.3:  # interlacing: every other line is from a moment later
        picture[::2] = np.roll(picture[::2], rng.choice([-1, 1]) * (1 + size[0] // 80), axis=1)
    if rng.random() < (0.65 if video else 0.35):  # in-camera sharpening
        picture = picture + (picture - cv2.GaussianBlur(picture, (0, 0), 1)) * np.float32(rng.uniform(0.3, 1.2))
    if rng.random() < 0.4:
        speckle = rng.standard_normal(picture.shape, np.float32) * np.float32(rng.uniform(0.005, 0.04))
        picture = picture + speckle * (picture + np.float32(0.3))
    photo = cv2.convertScaleAbs(picture.clip(0, 1), alpha=255)
    if video or rng.random() < 0.5:
        quality = int(rng.integers(18, 80) if video else rng.integers(35, 96))
        _, stored = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
        photo = cv2.imdecode(stored, cv2.IMREAD_COLOR)[..., ::-1]
    return np.ascontiguousarray(photo)


def _expose(scene: Floats, video: bool, rng: np.random.Generator) -> Floats:
    saturation = 0 if rng.random() < 0.06 else rng.uniform(0.15, 1) if video else rng.uniform(0.6, 1.4)
    balance = np.exp(rng.normal(0, 0.03, 3) + rng.normal(0, 0.04) * np.array([-1, 0, 1])) ** (saturation > 0)
    kind = rng.random()
    if kind < 0.3:  # machine-vision cameras skip the tone curve: black shadows, burnt highlights
        gamma, gain, veil = rng.uniform(1.4, 2.3), 2 ** rng.uniform(-0.9, 1.4), rng.uniform(0.01, 0.07)
    elif kind < 0.33:  # dusk
        gamma, gain, veil = rng.uniform(1.2, 2), rng.uniform(0.2, 0.5), rng.uniform(0, 0.04)
        balance = balance**3
    else:
        gamma, gain, veil = 2 ** rng.uniform(-0.35, 0.65), 2 ** rng.uniform(-0.3, 0.5), rng.uniform(-0.05, 0.06)
    mixing = np.diag(balance) @ (saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11]))
    toned = cv2.pow(np.maximum(cv2.transform(scene, mixing), np.float32(1e-3)), gamma)
    return toned * np.float32(gain) + np.float32(veil)


def _with_motion_blur(picture: Floats, rng: np.random.Generator) -> Floats:
    reach, angle = 1 + round(max(picture.shape) * rng.uniform(0, 0.03)), rng.normal(0, 0.6)
    kernel, end = np.zeros((2 * reach + 1,) * 2, np.float32), reach * np.array([np.cos(angle), np.sin(angle)])
    cv2.line(kernel, *np.rint([reach - end, reach + end]).astype(int), 1)
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def _with_glare(picture: Floats, rng: np.random.Generator) -> Floats:
    """Lamps and glints: the peaks of a noise field, with a halo."""
    field = noise(picture.shape[1::-1], (rng.uniform(4, 16), rng.uniform(3, 10)), rng)[..., 0]
    spots = (field > np.percentile(field[::4, ::4], rng.uniform(97.5, 99.7))).astype(np.float32)
    glow = cv2.GaussianBlur(spots, (0, 0), 1) + cv2.GaussianBlur(spots, (0, 0), rng.uniform(2, 8))
    return picture + glow[..., None] * np.array([1, rng.uniform(0.8, 1), rng.uniform(0.6, 1)], np.float32)
