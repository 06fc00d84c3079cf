"""Blender's node materials, reduced to the textures that the raster engine draws with."""

from typing import Any

import cv2
import numpy as np

from render.surface import LUMA, Material, srgb_to_linear
from viewpoint.angles import Floats

# A finer texture would only shimmer at the size of a render.
LARGEST_TEXTURE = 512
NEUTRAL = (0.5, 0.5, 0.5, 1.0)
GLASS_OPACITY = 0.4
CHANNELS = {"Red": 0, "Green": 1, "Blue": 2}


def read_material(material: Any) -> Material:
    shader = _principled(material)
    if shader is None:
        colour = material.diffuse_color if material else NEUTRAL
        finish = (material.roughness, material.metallic) if material else (0.5, 0.0)
        return Material(_constant(colour), _constant(finish))
    colour, alpha, transmission, roughness, metallic = (
        _evaluate(shader.inputs[name])
        for name in ("Base Color", "Alpha", "Transmission Weight", "Roughness", "Metallic")
    )
    if transmission.mean() > 0.5:
        colour, alpha = colour * 0.05, alpha * GLASS_OPACITY
    return Material(_stack(colour, alpha), _stack(roughness, metallic))


def read_pixels(image: Any) -> Floats:
    """An image's (H, W, 4) values as Blender stores them, bottom row first."""
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def _principled(material: Any) -> Any:
    if not (material and material.node_tree):
        return None
    return next((node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"), None)


def _evaluate(socket: Any) -> Floats:
    """An input as an (H, W, 3) colour or an (H, W, 1) value."""
    if socket.is_linked:
        values = _evaluate_output(socket.links[0].from_socket)
    else:
        values = _constant(socket.default_value)[..., :3]
    if socket.type == "RGBA":
        return np.broadcast_to(values, (*values.shape[:2], 3))
    return values if values.shape[2] == 1 else (values @ LUMA)[..., None]


def _evaluate_output(socket: Any) -> Floats:
    node = socket.node
    if node.type == "TEX_IMAGE":
        return _texture(node.image)[..., slice(3, 4) if socket.name == "Alpha" else slice(3)]
    if node.type == "SEPARATE_COLOR":
        return _evaluate(node.inputs[0])[..., [CHANNELS[socket.name]]]
    linked = [item for item in node.inputs if item.is_linked]
    return _evaluate(linked[0]) if linked else _constant(NEUTRAL[:3])


def _texture(image: Any) -> Floats:
    if not (image and image.size[0]):
        return _constant(NEUTRAL)
    pixels = _resized(read_pixels(image), *np.minimum(image.size, LARGEST_TEXTURE))
    if not image.is_float and image.colorspace_settings.name == "sRGB":
        pixels[..., :3] = srgb_to_linear(pixels[..., :3])
    return pixels


def _constant(value: Any) -> Floats:
    return np.array(value, np.float32).reshape(1, 1, -1)


def _resized(texture: Floats, width: int, height: int) -> Floats:
    return np.atleast_3d(cv2.resize(np.ascontiguousarray(texture), (width, height), interpolation=cv2.INTER_AREA))


def _stack(*textures: Floats) -> Floats:
    height, width = np.max([texture.shape[:2] for texture in textures], axis=0)
    return np.dstack([_resized(texture, width, height) for texture in textures]).clip(0, 1)
