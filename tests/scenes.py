"""Writes the small .blend files that tests render. Run it in a process of its own: python scenes.py FOLDER"""

import sys
from pathlib import Path

import bpy
import numpy as np

# Each marker is a ball of one primary colour.
MARKERS = {(1, 0, 0): (0.2, -1.0, -2.0), (0, 1, 0): (1.2, 0.6, 0.2), (0, 0, 1): (-0.4, 1.0, 2.6)}


def new_material(item, shader="ShaderNodeBsdfPrincipled", colour=None):
    material = bpy.data.materials.new("material")
    tree = material.node_tree
    node = tree.nodes.new(shader)
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs[0])
    if colour:
        node.inputs[0].default_value = (*colour, 1)
    item.data.materials.append(material)
    return tree, node


def add(primitive, **options):
    getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**options)
    return bpy.context.object


def markers(folder):
    for colour, place in MARKERS.items():
        new_material(add("ico_sphere", subdivisions=3, radius=0.3, location=place), colour=colour)


def node_graphs(folder):
    """From left to right, seen from the front: a checker in a group, vertex colours, and a mapped image."""
    tree, _ = new_material(add("cube", location=(-2.2, 0, 0)))
    group = bpy.data.node_groups.new("paint", "ShaderNodeTree")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    kinds = ("TexCoord", "TexChecker", "BsdfDiffuse", "BsdfAnisotropic", "MixShader")
    coordinates, checker, diffuse, gloss, mix = (group.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    checker.inputs["Color1"].default_value, checker.inputs["Color2"].default_value = (0.8, 0, 0, 1), (0, 0, 0.8, 1)
    checker.inputs["Scale"].default_value, mix.inputs[0].default_value = 8, 0.03
    group.links.new(coordinates.outputs["UV"], checker.inputs[0])
    group.links.new(checker.outputs[0], diffuse.inputs[0])
    group.links.new(diffuse.outputs[0], mix.inputs[1])
    group.links.new(gloss.outputs[0], mix.inputs[2])
    group.links.new(mix.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    instance = tree.nodes.new("ShaderNodeGroup")
    instance.node_tree = group
    tree.links.new(instance.outputs[0], tree.nodes["Material Output"].inputs[0])

    cube = add("cube")
    cube.data.color_attributes.new("paint", "FLOAT_COLOR", "POINT").data.foreach_set("color", (0, 0.7, 0, 1) * 8)
    tree, shader = new_material(cube)
    attribute = tree.nodes.new("ShaderNodeVertexColor")
    attribute.layer_name = "paint"
    tree.links.new(attribute.outputs[0], shader.inputs[0])

    image = bpy.data.images.new("stripes", 16, 16)
    image.pixels.foreach_set(np.tile(np.float32([(1, 1, 0, 1)] * 2 + [(0, 0, 0, 1)] * 2), (64, 1)).ravel())
    image.pack()
    tree, shader = new_material(add("cube", location=(2.2, 0, 0)))
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.interpolation = image, "Closest"
    tree.links.new(texture.outputs[0], shader.inputs[0])


def linked_texture(folder):
    """A cube that takes its colour from paint.png beside the file."""
    tree, shader = new_material(add("cube"))
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("paint", 4, 4)
    texture.image.source, texture.image.filepath = "FILE", "//paint.png"
    tree.links.new(texture.outputs[0], shader.inputs[0])


def hidden_parts(folder):
    """Renders as one row of three unit cubes."""
    cube = add("cube", size=1)
    cube.modifiers.new("row", "ARRAY").count = 3
    cube.modifiers["row"].show_viewport = False
    cube.hide_viewport = True
    add("cube", location=(0, 0, 5)).hide_render = True
    excluded = bpy.data.collections.new("excluded")
    bpy.context.scene.collection.children.link(excluded)
    stray = add("cube", location=(0, 5, 0))
    bpy.context.scene.collection.objects.unlink(stray)
    excluded.objects.link(stray)
    bpy.context.view_layer.layer_collection.children["excluded"].exclude = True
    bpy.ops.object.light_add(location=(9, 9, 9))


def scripted(folder):
    """Leaves a file named `ran` beside itself if its text block, its driver or its Freestyle module runs."""
    code = f"open({str(folder / 'ran')!r}, 'w').close()"
    text = bpy.data.texts.new("startup.py")
    text.write(code)
    text.use_module = True
    add("cube").driver_add("location", 0).driver.expression = f"{code} or 0"
    bpy.context.scene.render.use_freestyle = True
    freestyle = bpy.context.view_layer.freestyle_settings
    freestyle.mode = "SCRIPT"
    freestyle.modules.new().script = text


def lit_by_the_view(folder):
    """White from near, black from afar, which no bake can hold."""
    tree, shader = new_material(add("cube"))
    lens, compare = tree.nodes.new("ShaderNodeCameraData"), tree.nodes.new("ShaderNodeMath")
    compare.operation, compare.inputs[1].default_value = "LESS_THAN", 2.5
    tree.links.new(lens.outputs["View Distance"], compare.inputs[0])
    tree.links.new(compare.outputs[0], shader.inputs[0])


def empty(folder):
    bpy.ops.object.camera_add()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for build in (markers, node_graphs, linked_texture, hidden_parts, scripted, lit_by_the_view, empty):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        build(folder)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{build.__name__}.blend"), relative_remap=False)
    (folder / "ran").unlink(missing_ok=True)
