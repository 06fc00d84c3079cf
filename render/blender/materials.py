"""Plain materials, read straight from their nodes: one Principled shader fed by values and images."""

from typing import Any

import cv2
import numpy as np

from render.surface import LUMA, Material, srgb_to_linear
from viewpoint.geometry.angles import Floats

# A finer texture would only shimmer at the size of a render.
LARGEST_TEXTURE = 512
NEUTRAL = (0.5, 0.5, 0.5, 1.0)
# Refraction is drawn as dark, half-clear glass.
GLASS_OPACITY, GLASS_TINT = 0.4, 0.05
INPUTS = ("Base Color", "Alpha", "Transmission Weight", "Roughness", "Metallic")
CHANNELS = {"Red": 0, "Green": 1, "Blue": 2}


def is_plain(material: Any) -> bool:
    shader = _surface_node(material)
    return shader is None or (shader.type == "BSDF_PRINCIPLED" and all(_readable(shader.inputs[n]) for n in INPUTS))


def read_material(material: Any) -> Material:
    if (shader := _surface_node(material)) is None:
        finish = (material.roughness, material.metallic) if material else (0.5, 0.0)
        return Material(_constant(material.diffuse_color if material else NEUTRAL), _constant(finish))
    colour, alpha, transmission, roughness, metallic = (_evaluate(shader.inputs[name]) for name in INPUTS)
    if transmission.mean() > 0.5:
        colour, alpha = colour * GLASS_TINT, alpha * GLASS_OPACITY
    return Material(_stack(colour, alpha), _stack(roughness, metallic))


def principled_nodes(material: Any) -> list[Any]:
    tree = material and material.node_tree
    return [node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"] if tree else []


def read_pixels(image: Any) -> Floats:
    """An image's (H, W, 4) values as Blender stores them, bottom row first."""
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def _surface_node(material: Any) -> Any:
    output = material and material.node_tree and material.node_tree.get_output_node("CYCLES")
    return output.inputs["Surface"].links[0].from_node if output and output.inputs["Surface"].is_linked else None


def _readable(socket: Any) -> bool:
    if not socket.is_linked:
        return True
    node = socket.links[0].from_node
    if node.type == "SEPARATE_COLOR":
        return node.mode == "RGB" and _readable(node.inputs[0])
    return node.type == "TEX_IMAGE" and node.projection == "FLAT" and not node.inputs["Vector"].is_linked


def _evaluate(socket: Any) -> Floats:
    """A readable input as an (H, W, 3) colour or an (H, W, 1) value."""
    source = socket.links[0].from_socket if socket.is_linked else None
    if source is None:
        values = _constant(socket.default_value)[..., :3]
    elif source.node.type == "SEPARATE_COLOR":
        values = _evaluate(source.node.inputs[0])[..., [CHANNELS[source.name]]]
    else:
        texture = _texture(source.node.image, premultiplied=not source.node.outputs["Alpha"].is_linked)
        values = texture[..., slice(3, 4) if source.name == "Alpha" else slice(3)]
    if socket.type == "RGBA":
        return np.broadcast_to(values, (*values.shape[:2], 3))
    return values if values.shape[2] == 1 else (values @ LUMA)[..., None]


def _texture(image: Any, premultiplied: bool) -> Floats:
    """Cycles darkens an image by its alpha unless the alpha is put to use."""
    if not (image and image.size[0]):
        return _constant(NEUTRAL)
    pixels = _resized(read_pixels(image), *np.minimum(image.size, LARGEST_TEXTURE))
    if not image.is_float and image.colorspace_settings.name == "sRGB":
        darkened = premultiplied and image.alpha_mode == "STRAIGHT"
        pixels[..., :3] = srgb_to_linear(pixels[..., :3] * (pixels[..., 3:] if darkened else 1))
    return pixels


def _constant(value: Any) -> Floats:
    return np.array(value, np.float32).reshape(1, 1, -1)


def _resized(texture: Floats, width: int, height: int) -> Floats:
    return np.atleast_3d(cv2.resize(np.ascontiguousarray(texture), (width, height), interpolation=cv2.INTER_AREA))


def _stack(*textures: Floats) -> Floats:
    height, width = (max(texture.shape[axis] for texture in textures) for axis in (0, 1))
    return np.concatenate([_resized(texture, width, height) for texture in textures], axis=2).clip(0, 1)
