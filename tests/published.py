"""Writes a car as people publish them. Run it in a process of its own: python published.py CAR.blend FOLDER"""

import sys
from math import radians
from pathlib import Path

import bpy
import collada
import numpy as np
from mathutils import Euler, Matrix

EXPORTERS = {
    "glb": lambda path: bpy.ops.export_scene.gltf(filepath=path),
    "OBJ": lambda path: bpy.ops.wm.obj_export(filepath=path, check_existing=False),
    "fbx": lambda path: bpy.ops.export_scene.fbx(filepath=path),
    "dae": lambda path: write_collada(path),
    "stl": lambda path: bpy.ops.wm.stl_export(filepath=path),
    "ply": lambda path: bpy.ops.wm.ply_export(filepath=path),
    "usdc": lambda path: bpy.ops.wm.usd_export(filepath=path),
    "blend": lambda path: bpy.ops.wm.save_as_mainfile(filepath=path, copy=True),
}
# Degrees about X, Y and Z, and the scale.
POSES = {
    "glb": ((90, 0, 0), 1),
    "OBJ": ((0, 0, 180), 100),
    "fbx": ((0, 0, 90), 39.37),
    "dae": ((0, 0, 0), 1),
    "stl": ((0, 180, 0), 1000),
    "ply": ((0, 90, -90), 0.01),
    "usdc": ((0, 0, -90), 1),
    "blend": ((0, 0, 205), 1),
}


def write_collada(path):
    """Each object under a node of its own, with its polygons, normals and one material."""
    document, nodes = collada.Collada(), []
    document.assetInfo.upaxis, document.assetInfo.unitname, document.assetInfo.unitmeter = "Z_UP", "meter", 1
    bpy.context.view_layer.update()
    for number, item in enumerate(item for item in bpy.data.objects if item.type == "MESH"):
        mesh, name, inputs = item.data, f"part{number}", collada.source.InputList()
        arrays = {"VERTEX": [vertex.co for vertex in mesh.vertices], "NORMAL": [n.vector for n in mesh.corner_normals]}
        sources = [collada.source.FloatSource(name + key, np.ravel(arrays[key]), tuple("XYZ")) for key in arrays]
        for offset, key in enumerate(arrays):
            inputs.addInput(offset, key, f"#{name}{key}")
        geometry = collada.geometry.Geometry(document, name, name, sources)
        corners = np.ravel([(loop.vertex_index, loop.index) for loop in mesh.loops])
        sizes = np.array([polygon.loop_total for polygon in mesh.polygons])
        geometry.primitives.append(geometry.createPolylist(corners, sizes, inputs, "finish"))
        colour = tuple(mesh.materials[0].diffuse_color) if mesh.materials else (0.5, 0.5, 0.5, 1)
        document.effects.append(effect := collada.material.Effect(f"{name}effect", [], "phong", diffuse=colour))
        document.materials.append(material := collada.material.Material(f"{name}material", name, effect))
        document.geometries.append(geometry)
        instance = collada.scene.GeometryNode(geometry, [collada.scene.MaterialNode("finish", material, [])])
        placed = collada.scene.MatrixTransform(np.ravel(item.matrix_world))
        nodes.append(collada.scene.Node(f"{name}node", [instance], [placed]))
    document.scenes.append(scene := collada.scene.Scene("scene", nodes))
    document.scene = scene
    document.write(path)


def add_studio():
    """A floor that curves up into a wall, and a light panel."""
    profile = [(-9, 0), (6, 0), (8, 0.6), (9, 2.5), (9, 8)]
    mesh = bpy.data.meshes.new("backdrop")
    mesh.from_pydata(
        [(x, y, z) for y, z in profile for x in (-9, 9)], [], [(n, n + 1, n + 3, n + 2) for n in (0, 2, 4, 6)]
    )
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("backdrop", mesh))
    bpy.ops.mesh.primitive_plane_add(size=3, location=(0, 0, 6))


def layer_the_paint():
    """A clear coat mixed over the paint by Fresnel, on a mesh whose faces point inwards."""
    tree = bpy.data.materials["paint"].node_tree
    fresnel, coat, mix = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("Fresnel", "BsdfAnisotropic", "MixShader"))
    for source, target in zip((fresnel, tree.nodes["Principled BSDF"], coat), mix.inputs, strict=True):
        tree.links.new(source.outputs[0], target)
    tree.links.new(mix.outputs[0], tree.nodes["Material Output"].inputs[0])
    bpy.data.meshes["rubber"].flip_normals()


def publish(car, folder, suffix):
    bpy.ops.wm.open_mainfile(filepath=car)
    if suffix == "blend":
        add_studio()
        layer_the_paint()
    if suffix == "stl":
        bpy.ops.mesh.primitive_plane_add(size=7)
    angles, scale = POSES[suffix]
    pose = Matrix.LocRotScale((3, -20, 5), Euler(list(map(radians, angles))), (1, 1, 1))
    bpy.context.view_layer.update()
    for item in bpy.data.objects:
        item.matrix_world = Matrix.Scale(scale, 4) @ pose @ item.matrix_world
    EXPORTERS[suffix](str(folder / f"car.{suffix}"))


if __name__ == "__main__":
    for suffix in EXPORTERS:
        publish(sys.argv[1], Path(sys.argv[2]), suffix)
