"""Draco for Blender's glTF importer, as the bpy package leaves its own decoder out."""

from importlib import import_module
from typing import Any

import DracoPy
import numpy as np


def install_decoder() -> None:
    vars(import_module("io_scene_gltf2.blender.imp.mesh"))["decode_primitive"] = _decode_primitive


def _decode_primitive(gltf: Any, primitive: Any) -> None:
    """Point the primitive's accessors at new buffers, which hold its indices and attributes unpacked."""
    from io_scene_gltf2.io.com.constants import ComponentType
    from io_scene_gltf2.io.com.gltf2_io import BufferView
    from io_scene_gltf2.io.imp.gltf2_io_binary import BinaryData

    packed = primitive.extensions["KHR_draco_mesh_compression"]
    mesh = DracoPy.decode(bytes(BinaryData.get_buffer_view(gltf, packed["bufferView"])))
    arrays = {primitive.indices: np.ravel(mesh.faces)}
    for name, number in packed["attributes"].items():
        arrays[primitive.attributes[name]] = mesh.get_attribute_by_unique_id(number)["data"]
    for number, values in arrays.items():
        accessor, buffer = gltf.data.accessors[number], max([len(gltf.data.buffers), *gltf.buffers]) + 1
        if number == primitive.indices:  # unpacking may add vertices, and outgrow a smaller type
            accessor.component_type = ComponentType.UnsignedInt
        gltf.buffers[buffer] = values.astype(ComponentType.to_numpy_dtype(accessor.component_type)).tobytes()
        gltf.data.buffer_views.append(BufferView.from_dict({"buffer": buffer, "byteLength": len(gltf.buffers[buffer])}))
        accessor.buffer_view, accessor.count = len(gltf.data.buffer_views) - 1, len(values)
