"""One toy car, stored in the ways that go wrong. Each must look like the sound one."""

import base64
import json
import struct

import DracoPy
import numpy as np
import pytest
from PIL import Image

from render.import_report import remarks
from render.job import render_folder
from render.polygons import read_polygons
from render.settings import Engine, RenderSettings
from render.surface import srgb_to_linear
from tests.render.shapes import QUAD, box, cylinder, write_obj
from viewpoint.errors import SvpError

WHEEL = cylinder(0.35, -0.12, 0.12, 12)[..., [2, 0, 1]]
DRACO = "KHR_draco_mesh_compression"
PARTS = {
    "red": box((0, 0, 0.6), (0.85, 2.1, 0.3)),
    "blue": box((0, 0.5, 1.15), (0.75, 1.25, 0.3)),
    "dark": np.concatenate([WHEEL + (x, y, 0.35) for x in (-0.8, 0.8) for y in (-1.3, 1.3)]),
}
COLOURS = {"red": (220, 40, 40), "blue": (50, 100, 170), "dark": (50, 50, 50), "white": (240, 240, 240)}
TRIANGLES = np.concatenate(list(PARTS.values()))
PART_OF = np.repeat(range(3), list(map(len, PARTS.values())))
RGB = np.array(list(COLOURS.values()))[PART_OF]
U = (PART_OF + 0.5) / 4
FAR = np.array([451234.5, 5412345.5, 310])
SETTINGS = RenderSettings(130, (15,), (64, 48), colour=True, orient_with="none")


def linear(colour):
    return srgb_to_linear(np.array(colour) / 255).tolist()


def words(*values):
    return " ".join(map(str, np.hstack(values).tolist()))


def y_up(points):
    return points[..., [0, 2, 1]] * (1, 1, -1)


def coloured_obj(path, *extras, shift=0):
    path.with_name("plain.mtl").write_text("".join(f"newmtl {n}\nKd {words(linear(c))}\n" for n, c in COLOURS.items()))
    parts = [part for name, faces in PARTS.items() for part in (f"usemtl {name}", faces + shift)]
    write_obj(path, *parts, *extras, header="mtllib plain.mtl")


def indexed_obj(path, material, faces, vertex_colours=False):
    path.with_suffix(".mtl").write_text(material)
    colours = (RGB / 255).repeat(3, axis=0)[:, : 3 * vertex_colours]
    vertices = [f"v {words(*row)}" for row in zip(y_up(TRIANGLES).reshape(-1, 3), colours, strict=True)]
    path.write_text("\n".join([f"mtllib {path.stem}.mtl", *vertices, *(f"vt {u} 0.5" for u in U), *faces]))


def textured_obj(path, statement, **options):
    faces = [f"f {3 * n + 1}/{n + 1} {3 * n + 2}/{n + 1} {3 * n + 3}/{n + 1}" for n in range(len(U))]
    indexed_obj(path, f"newmtl m\n{statement}\n", ["usemtl m", *faces], **options)


def ply(path, header, body, encoding="ascii"):
    start = f"ply\nformat {encoding} 1.0\n{header}\nend_header\n".replace(";", "\nproperty ")
    path.write_bytes(start.encode() + (body if isinstance(body, bytes) else "\n".join([*body, ""]).encode()))


def gltf(path, parts, nodes=lambda nodes: nodes, **others):
    arrays = [y_up(faces).reshape(-1, 3).astype("<f4", order="C") for faces in parts.values()]
    uris = ["data:application/octet-stream;base64," + base64.b64encode(array).decode() for array in arrays]
    paints = [{"baseColorFactor": [*linear(colour), 1], "metallicFactor": 0} for colour in COLOURS.values()]
    numbers = range(len(parts))
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": uris[n], "byteLength": arrays[n].nbytes} for n in numbers],
        "bufferViews": [{"buffer": n, "byteLength": arrays[n].nbytes} for n in numbers],
        "accessors": [
            {"bufferView": n, "componentType": 5126, "type": "VEC3", "count": len(arrays[n])} for n in numbers
        ],
        "materials": [{"pbrMetallicRoughness": paint} for paint in paints],
        "meshes": [{"primitives": [{"attributes": {"POSITION": n}, "material": min(n, 3)}]} for n in numbers],
        "nodes": nodes([{"mesh": n, "name": name} for n, name in enumerate(parts)]),
    }
    path.write_text(json.dumps(document | others))


def edit_gltf(path, edit):
    edit(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))


def mark_as_meshopt(document):
    view = document["bufferViews"][0]
    view["extensions"] = {"EXT_meshopt_compression": view | {"byteStride": 12, "count": 3, "mode": "ATTRIBUTES"}}


def compress_with_draco(document):
    for number, faces in enumerate(PARTS.values()):
        points = y_up(faces).reshape(-1, 3)
        packed = DracoPy.encode(points, np.arange(len(points)).reshape(-1, 3), quantization_bits=16)
        uri = "data:application/octet-stream;base64," + base64.b64encode(packed).decode()
        document["buffers"][number] = {"uri": uri, "byteLength": len(packed)}
        document["bufferViews"][number]["byteLength"] = len(packed)
        del document["accessors"][number]["bufferView"]
        extension = {DRACO: {"bufferView": number, "attributes": {"POSITION": 0}}}
        document["meshes"][number]["primitives"][0] |= {"indices": len(document["accessors"]), "extensions": extension}
        document["accessors"].append({"componentType": 5123, "type": "SCALAR", "count": len(points)})


def usd_mesh(path, faces):
    path.write_text(f"""#usda 1.0
(defaultPrim = "m")
def Mesh "m" {{
    uniform token subdivisionScheme = "none"
    int[] faceVertexCounts = {[3] * len(faces)}
    int[] faceVertexIndices = {list(range(3 * len(faces)))}
    point3f[] points = {list(map(tuple, faces.reshape(-1, 3).tolist()))}
}}""")


def write_cases(cad):
    count, points = len(TRIANGLES), TRIANGLES.reshape(-1, 3)
    corners, hull = np.arange(3 * count).reshape(-1, 3), box((0, 0, 0.8), (1, 2.2, 0.8))
    atlas = Image.fromarray(np.array([list(COLOURS.values())], np.uint8)).resize((64, 4), Image.Resampling.NEAREST)
    atlas.save(cad / "atlas.png")
    atlas.save(cad / "pillow.pcx")
    atlas.putalpha(10)
    atlas.save(cad / "faint.tga")
    (cad / "pointer.png").write_text("version https://git-lfs.github.com/spec/v1\n")

    coloured_obj(cad / "sound.obj")
    coloured_obj(cad / "twins_apart.obj", "usemtl white", TRIANGLES[:, ::-1])
    backs = [f"f {c} {b} {a}" for a, b, c in corners + 1]
    fronts = [f"usemtl {list(PARTS)[n]}\nf {a} {b} {c}" for n, (a, b, c) in zip(PART_OF, corners + 1, strict=True)]
    indexed_obj(cad / "twins.obj", (cad / "plain.mtl").read_text(), ["usemtl white", *backs, *fronts])
    sign = QUAD[..., [0, 2, 1]]
    write_obj(cad / "sign.obj", "usemtl red", sign, "usemtl blue", sign[:, ::-1], header="mtllib plain.mtl")
    coloured_obj(cad / "stray.obj", WHEEL / 10 + (30, 10, 0))
    coloured_obj(cad / "far.obj", WHEEL / 10, shift=FAR)
    (cad / "far.keypoints.csv").write_text("name,x,y,z\nnose," + words(FAR + (0, -2.1, 0.6)).replace(" ", ","))
    coloured_obj(cad / "hull_group.obj", "g UCX_car_01", "usemtl white", hull)
    textured_obj(cad / "unused_alpha.obj", "map_Kd faint.tga")
    textured_obj(cad / "pillow_only.obj", "map_Kd pillow.pcx")
    textured_obj(cad / "ambient_map.obj", "map_Ka -s 1 1 1 atlas.png")
    textured_obj(cad / "vertex_colours.obj", "Kd 0.8 0.8 0.8", vertex_colours=True)
    textured_obj(cad / "unreadable.obj", "map_Kd pointer.png")

    vertex = f"element vertex {3 * count};double x;double y;double z"
    face, faces = f"element face {count};list uchar int vertex_indices", [f"3 {words(row)}" for row in corners]
    rows = [words(point, u, 0.5) for point, u in zip(points, U.repeat(3), strict=True)]
    texture = "comment TextureFile atlas.png"
    ply(cad / "texture_file.ply", f"{texture}\n{vertex};float texture_u;float texture_v\n{face}", rows + faces)
    packed = b"".join(struct.pack(">B3iB6f", 3, *row, 6, *[u, 0.5] * 3) for row, u in zip(corners, U, strict=True))
    header = f"{texture}\n{vertex}\n{face};list uchar float texcoord"
    ply(cad / "corner_uvs.ply", header, points.astype(">f8").tobytes() + packed, "binary_big_endian")
    rows = [f"{words(point + FAR)} {words(rgb)}" for point, rgb in zip(points, RGB.repeat(3, axis=0), strict=True)]
    ply(cad / "far_doubles.ply", f"{vertex};uchar red;uchar green;uchar blue\n{face}", rows + faces)
    painted = [f"{row} {words(rgb)}" for row, rgb in zip(faces, RGB, strict=True)]
    (cad / "modelnet.off").write_text("\n".join([f"OFF{3 * count} {count} 0", *map(words, points), *painted]))

    gltf(
        cad / "hull.gltf",
        {f"{name}_LOD0": faces for name, faces in PARTS.items()} | {"UCX_car": hull, "red_LOD1": hull},
    )
    root = {"children": [0, 1, 2], "translation": y_up(FAR).tolist()}
    gltf(cad / "far_root.gltf", PARTS, lambda nodes: [*nodes, root])
    gltf(cad / "shredded.gltf", {name: faces + FAR for name, faces in PARTS.items()})
    meshopt = ["EXT_meshopt_compression"]
    gltf(cad / "meshopt.gltf", PARTS, extensionsUsed=meshopt, extensionsRequired=meshopt)
    edit_gltf(cad / "meshopt.gltf", mark_as_meshopt)
    gltf(cad / "draco.gltf", PARTS, extensionsRequired=[DRACO], extensionsUsed=[DRACO])
    edit_gltf(cad / "draco.gltf", compress_with_draco)

    for name, part in PARTS.items():
        usd_mesh(cad / f"{name}.usda", part)
    references = "\n".join(f'def "{name}" (references = @./{name}.usda@) {{}}' for name in PARTS)
    (cad / "layers.usda").write_text(f'#usda 1.0\n(upAxis = "Z")\n{references}\n')
    (cad / "text.fbx").write_text(f"""; FBX 7.4.0 project file
FBXHeaderExtension:  {{
    FBXVersion: 7400
}}
Objects:  {{
    Geometry: 1, "Geometry::car", "Mesh" {{
        Vertices: *{points.size} {{
            a: {words(y_up(points).ravel()).replace(" ", ",")}
        }}
        PolygonVertexIndex: *{corners.size} {{
            a: {words((corners ^ (0, 0, -1)).ravel()).replace(" ", ",")}
        }}
    }}
    Model: 2, "Model::car", "Mesh" {{
    }}
}}
Connections:  {{
    C: "OO",2,0
    C: "OO",1,2
}}
""")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    write_cases(cad := tmp_path_factory.mktemp("flaws"))
    return render_folder(cad, tmp_path_factory.mktemp("flawed"), SETTINGS)


@pytest.fixture(scope="module")
def models(report):
    return {shard.header.cad: shard for shard in report.shards}


def views(shard):
    return np.array([np.dstack(layers) for layers in shard.layers(range(3))], int)


@pytest.mark.parametrize(
    "name",
    [
        *("twins", "twins_apart", "stray", "far", "far_doubles", "far_root", "hull", "hull_group", "modelnet"),
        *("unused_alpha", "pillow_only", "ambient_map", "vertex_colours", "texture_file", "corner_uvs", "draco"),
    ],
)
def test_it_has_the_shape_and_the_colours_of_the_sound_one(models, name):
    differences = np.abs(views(models[name]) - views(models["sound"]))
    assert (differences.max(axis=-1) > 50).mean() < 0.01
    assert models[name].header.findings["engine"] == Engine.RASTER, "Cycles agrees"


@pytest.mark.parametrize("name", ["layers", "text", "unreadable"])
def test_a_model_without_colours_is_whole_and_grey(models, name):
    pixels = views(models[name])
    assert np.abs(pixels - views(models["sound"]))[..., 3].mean() < 1
    assert np.ptp(pixels[..., :3], axis=-1).max() <= 1
    assert np.ptp(models[name].mesh().tones) == 0


def test_a_sheet_keeps_the_colour_of_each_side(models):
    front, back, _ = views(models["sign"])
    assert (front[24, 32, :3].argmax(), back[24, 32, :3].argmax()) == (0, 2)
    assert models["sign"].header.findings["engine"] == Engine.RASTER


def test_keypoints_come_in_from_afar_with_their_model(models):
    far = models["far"]
    assert far.keypoints().points[0] + far.header.findings["origin"] == pytest.approx(FAR + (0, -2.1, 0.6), abs=1e-3)
    assert far.keypoints().visible[:, 0].tolist() == [True, False, False]


def test_the_user_is_told_what_was_left_out_and_why(report, models):
    assert not set(PARTS) & set(report.sources), "a USD file's parts are no models"
    assert not remarks(models["sound"].header)
    for name, cause in {"unreadable": "pointer.png", "stray": "a stray part", "hull": "collision hull"}.items():
        [remark] = remarks(models[name].header)
        assert cause in remark
    causes = {path.stem: cause for path, cause in report.failures.items()}
    assert set(causes) == {"meshopt", "shredded"}
    assert "convert it with `npx gltfpack" in causes["meshopt"]
    assert "far from its origin" in causes["shredded"]


def test_an_off_file_may_have_comments_polygons_slivers_and_vertex_colours(tmp_path):
    rows = "".join(f"{x} {y} 0 255 0 {51 * x} 255\r\n" for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)))
    (path := tmp_path / "a.off").write_text(
        f"COFF\r\n# by hand\r\n\r\n4 3 0\r\n{rows}4 0 1 2 3 # quad\r\n2 0 1\n4 2 1 0 0"
    )
    polygons = read_polygons(path)
    assert (polygons.sizes.tolist(), polygons.corners.tolist()) == ([4, 3], [0, 1, 2, 3, 2, 1, 0])
    assert polygons.colours[:2].tolist() == [[1, 0, 0], [1, 0, 0.2]]


@pytest.mark.parametrize("faces", ["", "3 0 1", "3 0 1 3", "3 0 1 -1", "3 0 1 x"])
def test_a_damaged_off_file_is_refused(tmp_path, faces):
    (path := tmp_path / "a.off").write_text(f"OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n{faces}\n")
    with pytest.raises(SvpError, match="damaged"):
        read_polygons(path)
