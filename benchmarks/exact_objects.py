"""Exact objects at any rotation, rendered anew and pasted on photos, as a BOP folder for `python -m evaluation`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image
from scipy.spatial.distance import pdist

from features.exact.scenes import lump
from features.exact.views import TO_CENTRES, Renders
from features.synthesis.backgrounds import photo_patch
from features.synthesis.optics import photograph
from features.synthesis.textures import blend
from predict.exact.shape import Shape
from render.job import render_folder
from render.settings import Engine, RenderSettings
from viewpoint.formats.bop import object_number
from viewpoint.geometry.boxes import mask_to_box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.pose import look_along

SIZE, CAMERA = (640, 480), Camera(600, 600, 320, 240)
MOST_TAKES = 5
# Other viewpoints, lamps and distance than a model's own renders have.
SETTINGS = RenderSettings.of_exact_objects(azimuth_step=37, distance=3.3)


@click.command()
@click.argument("cad", type=Path, help="CAD files named like obj_000001.")
@click.argument("photos", type=Path, help="A folder of backgrounds.")
@click.argument("dataset", type=Path, help="The folder to write.")
def main(cad: Path, photos: Path, dataset: Path) -> None:
    write_dataset(cad, sorted(photos.glob("*.jpg")), dataset, replace(SETTINGS, engine=Engine.CYCLES))


def write_dataset(cad: Path, photos: Sequence[Path], dataset: Path, settings: RenderSettings, hidden: int = 2) -> None:
    """A scene for each object, and a photo for each view. In one photo of every `hidden`, something stands in front."""
    report, listed = render_folder(cad, dataset / "renders", settings), {}
    report.raise_failures()
    (dataset / "models").mkdir(exist_ok=True)
    for shard in report.shards:
        renders, number = Renders([shard], Crop(settings.size[0])), object_number(shard.header.cad)
        shape, mesh, symmetries = Shape.of(renders.mesh()), renders.mesh(), shard.spec.symmetries
        _write_ply(dataset / f"models/obj_{number:06}.ply", mesh.vertices, mesh.faces)
        listed[number] = {
            "diameter": pdist(shape.hull).max() * shape.radius,
            "symmetries_discrete": symmetries.discrete,
            "symmetries_continuous": [{"axis": axis[:3], "offset": axis[3:]} for axis in symmetries.continuous],
        }
        _write_scene(dataset / f"test/{number:06}", renders, shape, photos, hidden)
    (dataset / "models/models_info.json").write_text(json.dumps(listed))


def _write_scene(folder: Path, renders: Renders, shape: Shape, photos: Sequence[Path], hidden: int) -> None:
    (folder / "rgb").mkdir(parents=True, exist_ok=True)
    rng, files = np.random.default_rng(int(folder.name)), {"camera": {}, "gt": {}, "gt_info": {}}
    for number, placement, *layers in renders.turned(range(renders.count), shape, turns=1):
        ray = CAMERA.rays([rng.uniform(0.25, 0.75, 2) * SIZE])[0]
        turn = look_along(ray) @ cv2.Rodrigues(np.array([0, 0, rng.uniform(0, 2 * np.pi)]))[0]
        warp = TO_CENTRES @ CAMERA.intrinsics @ turn @ np.linalg.inv(TO_CENTRES @ placement.intrinsics)
        image, whole = (cv2.warpPerspective(layer, warp, SIZE) / np.float32(255) for layer in layers)
        scene, cover = photo_patch(SIZE, photos, rng) * (1 - whole[..., None]) + image, whole
        if number % hidden == hidden - 1:
            box = mask_to_box(np.uint8(255 * whole))
            centre = rng.uniform(box[:2], box[2:])
            front, hides = lump(SIZE, centre, 0.35 * max(box.width, box.height) / SIZE[0], photos, rng)
            scene, cover = blend(scene, front, hides), whole * (1 - hides)
        takes = (photograph(scene, 1, rng) for _ in range(MOST_TAKES))
        photo = next((take for take in takes if _is_exposed(take[cover > 0.9])), np.uint8(255 * scene.clip(0, 1)))
        Image.fromarray(photo).save(folder / f"rgb/{number:06}.jpg", quality=92)
        rotation, box = turn @ placement.R, mask_to_box(np.uint8(255 * cover))
        translation = turn @ placement.t * shape.radius - rotation @ shape.centre
        pose = {"cam_R_m2c": rotation.ravel().tolist(), "cam_t_m2c": translation.tolist(), "obj_id": int(folder.name)}
        part = {
            "bbox_visib": [*box[:2], box.width - 1, box.height - 1],
            "visib_fract": float(cover.sum() / whole.sum()),
        }
        files["camera"][number] = {"cam_K": (TO_CENTRES @ CAMERA.intrinsics).ravel().tolist()}
        files["gt"][number], files["gt_info"][number] = [pose], [part]
    for name, contents in files.items():
        (folder / f"scene_{name}.json").write_text(json.dumps(contents))


def _is_exposed(pixels: np.ndarray) -> bool:
    """Whether an object's (N, 3) pixels are neither black nor burnt out, as no pose can be told from those."""
    return bool(np.median(pixels.max(axis=1)) > 50 and np.mean(pixels.min(axis=1) > 250) < 0.2)


def _write_ply(path: Path, vertices: np.ndarray, faces: np.ndarray) -> None:
    lines = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}", *(f"property float {x}" for x in "xyz")]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    lines += ["{} {} {}".format(*vertex) for vertex in vertices] + ["3 {} {} {}".format(*face) for face in faces]
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
