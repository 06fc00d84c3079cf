"""A chiral and a symmetric object, from their CAD files to their poses in cluttered photos, at any rotation."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks.exact_objects import CAMERA, SETTINGS, write_dataset
from evaluation.bop import evaluate_bop
from evaluation.bop_dataset import read_bop
from features.build import build_model
from features.cache import Cache
from features.detector import sprites
from features.detector.exact.heap import SIDE, Heaps
from features.detector.photos import Photos
from features.detector.run import train_detector
from features.exact.examples import Examples
from features.exact.scenes import PHOTO
from features.exact.templates import PatchEncoder
from features.exact.views import Renders, spread_tilts
from features.recipe import Recipe
from features.training.run import train_model
from features.training.settings import TrainingSettings
from predict import Detection, Predictor, SvpError
from predict.detect import Finder
from predict.draw import draw_predictions
from predict.draw.marks import GREEN
from predict.exact.objects import ExactObject
from predict.exact.solver import Correspondences, Placement, step
from predict.exact.templates import patch_centres
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import panorama_paths, read_shards
from tests.layouts import write
from tests.render.shapes import box, cylinder, write_obj
from tests.test_docs import EXACT, ROOT, examples
from viewpoint.formats.bop import read_results
from viewpoint.formats.camera_file import describe_camera
from viewpoint.geometry.angles import rotation_angle
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.symmetries import turn_about

SMALL = Recipe(size=126)
COLOURS = (0.8, 0.8, 0.8), (0.8, 0.2, 0.1), (0.1, 0.2, 0.7)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the renders, the model, and a BOP dataset. Neither object is at its origin; the pin has no colour."""
    folder = tmp_path_factory.mktemp("exact")
    (cad := folder / "cad").mkdir()
    arms = box((30, 0, 0), (40, 10, 10)), box((60, 20, 0), (10, 30, 9)), box((0, 0, 20), (9, 9, 22))
    corners = [(*corner, *colour) for arm, colour in zip(arms, COLOURS, strict=True) for corner in arm.reshape(-1, 3)]
    lines = [" ".join(map(str, ("v", *corner))) for corner in corners]
    write(cad / "obj_000001.obj", "\n".join(lines + [f"f {n} {n + 1} {n + 2}" for n in range(1, len(lines), 3)]))
    pin = cylinder(30, 0, 12, 64), cylinder(18, 12, 40, 64), cylinder(8, 40, 75, 64)
    write_obj(cad / "obj_000002.obj", *(part + (20, 5, 0) for part in pin))
    settings = RenderSettings.of_exact_objects(azimuth_step=22, size=(128, 128))
    render_folder(cad, folder / "renders", settings).raise_failures()
    build_model(folder / "renders", folder / "model.h5", SMALL)
    photos = panorama_paths(folder / "renders")
    write_dataset(cad, photos, folder / "bop", replace(SETTINGS, azimuth_step=58), hidden=6)
    return folder


@pytest.fixture(scope="module")
def exact(folder):
    return Predictor.load(folder / "model.h5")


@pytest.fixture(scope="module")
def instances(folder):
    """Two of each object."""
    return read_bop(folder / "bop").instances[1::6]


def test_both_are_found_at_any_rotation(folder, exact):
    [(figures, failures)] = evaluate_bop(folder / "bop", {"": exact}).values()
    assert (figures["all"]["count"], failures) == (24, 0)
    for scores in (figures["obj_000001"], figures["obj_000002"]):
        assert scores["median rotation error (°)"] < 4
        assert scores["within 15°"] > 80 and scores["mean of MSSD and MSPD"] > 75
    assert figures["all"]["ECE"] < 0.25


def test_it_tells_which_object_it_sees_and_needs_no_camera_for_a_rotation(folder, exact, instances):
    symmetries = {number: item.symmetries for number, item in read_bop(folder / "bop").objects.items()}
    for item in instances:
        view = exact.predict(item.photo, item.box, top=3)
        assert (view.category, view.status, view.pose.t) == (f"obj_{item.object:06}", "ok", None)
        facing = item.camera.facing(item.camera.rays([item.box.centre])[0])
        assert symmetries[item.object].angle(facing @ view.pose.R, item.pose.R) < 15
        assert [match.cad for match in view.neighbours] == [view.category] * 3
        assert not view.elevation_at_edge
    assert exact.predict(instances[0].photo, (5, 5, 70, 60)).status == "no-object"
    with pytest.raises(SvpError, match="no category is named mug"):
        exact.predict(instances[0].photo, Detection(instances[0].box, "mug"))


def test_a_side_that_looks_like_others_is_not_answered_confidently(folder, tmp_path):
    with h5py.File(path := shutil.copy(folder / "model.h5", tmp_path), "r+") as file:
        description = json.loads(file.attrs["description"])
        description["cads"][1]["spec"]["symmetries"] = description["cads"][0]["spec"]["symmetries"]  # the pin has none
        file.attrs["description"] = json.dumps(description)
    pins = [item for item in read_bop(folder / "bop").instances if item.object == 2]
    queries = [(item.photo, Detection(item.box, "obj_000002"), item.camera) for item in pins]
    assert np.median([view.confidence for view in Predictor.load(path).stream(queries)]) < 0.7


def test_the_drawing_lays_the_outline_on_the_object(exact, instances):
    item = instances[0]
    for lens in (None, item.camera):
        view = exact.predict(item.photo, Detection(item.box, "obj_000001"), lens=lens)
        drawing = np.asarray(draw_predictions(exact.model, item.photo, [view])).astype(int)
        rows, columns = np.nonzero(np.abs(drawing - GREEN).max(axis=2) < 40)
        drawn = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) * 480 / len(drawing)
        assert drawn == pytest.approx(tuple(item.box), abs=4)


def test_the_manual_s_examples_run_without_torch_or_blender(folder, instances, tmp_path):
    rows = [f"{item.photo},{','.join(map(str, item.box))},obj_{item.object:06}" for item in instances]
    write(tmp_path / "boxes.csv", "\n".join(["image,x1,y1,x2,y2,category", *rows]))
    write(tmp_path / "camera.json", json.dumps(describe_camera(CAMERA)))
    for absent in ("torch", "bpy"):
        write(tmp_path / f"{absent}.py", "raise ImportError")
    (tmp_path / "data/models").mkdir(parents=True)
    for name, source in {"data/models/model.h5": "model.h5", "bop": "bop", "parts.jpg": instances[0].photo}.items():
        (tmp_path / name).symlink_to(folder / source)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, code in examples(EXACT):
        code = re.sub(r"(?m)^make .*", "", code)  # the fixture has done their work
        command = [sys.executable, "-c", code] if language == "python" else ["bash", "-e", "-c", code]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert len(list(tmp_path.glob("drawn/**/*.jpg"))) == 4
    for result, item in zip(read_results(results := tmp_path / "results.csv"), instances, strict=True):
        assert (result.scene, result.image, result.object) == (item.scene, item.image, item.object)
    figures = evaluate_bop(folder / "bop", {}, [results])[str(results)].figures["all"]
    assert figures["within 15°"] == pytest.approx(100 * 4 / 24)
    assert figures["MSSD recall"] > 0.7 * figures["within 15°"]


def test_odd_boxes_and_blank_pictures_are_no_object(exact):
    for picture, edges in ((Image.new("L", (300, 200)), None), (Image.linear_gradient("L"), (0, 100, 256, 103))):
        view = exact.predict(picture, edges, lens=CAMERA)
        assert view.status != "ok" and np.isfinite(view.pose.t).all()


def test_a_rebuild_encodes_nothing_and_other_backbones_are_refused(folder, tmp_path):
    shutil.copytree(folder / "model.h5.cache", tmp_path / "again.h5.cache")
    assert build_model(folder / "renders", tmp_path / "again.h5", SMALL).views_encoded == 0
    with pytest.raises(SvpError, match="exact objects use dinov2"):
        build_model(folder / "renders", tmp_path / "hog.h5", Recipe("hog"))
    with pytest.raises(SvpError, match="--metres does not go with exact objects"):
        train_model(folder / "renders", tmp_path / "trained.h5", TrainingSettings(metres=True))


def test_training_tells_the_object_from_what_hides_it_and_keeps_the_poses(folder, exact, instances, tmp_path):
    shutil.copytree(folder / "model.h5.cache", tmp_path / "trained.h5.cache")
    settings, path = TrainingSettings(size=SMALL.size, samples=240), tmp_path / "trained.h5"
    assert train_model(folder / "renders", path, settings).samples == 240
    assert not list(tmp_path.glob("*.cache/*/"))
    trained, item = Predictor.load(path), instances[0]
    [(figures, _)] = evaluate_bop(folder / "bop", {"": trained}).values()
    assert figures["all"]["within 15°"] > 80 and figures["all"]["mean of MSSD and MSPD"] > 75

    subject = ExactObject.read(trained.model, 0, trained.pipeline.categories.of("obj_000001").rows)
    rendered = Renders(read_shards(folder / "renders", exact=True)[:1], PHOTO)
    [encoder] = tmp_path.glob("*.cache/*-encoder.npy")
    encode = PatchEncoder(Cache(encoder.parent, encoder.name.partition("-")[0]), trained.model.description.crop, "cpu")
    unseen = Examples([(subject, rendered)], encode, panorama_paths(folder / "renders"), seed=1)
    examples = [unseen[index] for index in range(20)]
    after = np.concatenate([subject.decoder(*example[:3]) for example in examples])
    _, before, in_box, targets, shown = map(np.concatenate, zip(*examples, strict=True))
    lengths, whole = np.linalg.norm(after, axis=1), in_box & (shown > 0.9)
    assert lengths[whole].mean() > 1.5 * lengths[in_box & (shown == 0)].mean()
    assert ((after * targets).sum(axis=1) / lengths)[whole].mean() > (before * targets).sum(axis=1)[whole].mean()

    assert train_model(folder / "renders", path, settings).samples == 240  # from the cache
    assert Predictor.load(path).predict(item.photo, item.box) == trained.predict(item.photo, item.box)


def test_a_heap_teaches_each_object_by_name_and_the_box_of_what_shows(folder):
    heaps = Heaps(sprites.Renders([[shard] for shard in read_shards(folder / "renders", exact=True)]), Photos([]), [0])
    _, boxes, categories, shown, _ = map(np.concatenate, zip(*(heaps[index] for index in range(8)), strict=True))
    assert set(categories[shown > 0]) == {0, 1} and (shown[shown > 0] < 0.8).any()
    assert boxes.min() >= 0 and (boxes[:, 2:] <= SIDE).all()
    shares, boxes = heaps.targets(heaps[0])
    centres, whole = patch_centres(SIDE), shares[:, :-1].max(axis=1) > 0.9
    assert shares.sum(axis=1) == pytest.approx(1, abs=0.01) and whole.any()
    assert ((boxes[:, :2] < centres) & (centres < boxes[:, 2:]))[whole].all()


def test_a_detector_finds_each_object_and_its_pose_in_whole_photos(folder, hog_model, tmp_path):
    path, settings = Path(shutil.copy(folder / "model.h5", tmp_path)), TrainingSettings(samples=100)
    with pytest.raises(SvpError, match="does not hold the same exact objects"):
        train_detector(folder / "renders", shutil.copy(hog_model, tmp_path / "other.h5"), settings)
    assert train_detector(folder / "renders", path, settings).samples == 100
    predictor = Predictor.load(path)
    assert predictor.model.detector_classes == ["obj_000001", "obj_000002"]
    bop = shutil.copytree(folder / "bop", tmp_path / "bop")
    targets = [{"scene_id": n, "im_id": image, "obj_id": n, "inst_count": 1} for n in (1, 2) for image in (0, 3, 6)]
    write(bop / "test_targets_bop19.json", json.dumps(targets))
    [(figures, failures)] = evaluate_bop(bop, {"": predictor}, detect=True).values()
    assert (figures["all"]["count"], failures) == (6, 0) and figures["all"]["within 15°"] > 60
    assert not Finder(predictor).find(panorama_paths(folder / "renders")[0])


def test_the_default_templates_leave_no_rotation_far_from_one():
    views = np.array([Pose.from_viewpoint(*angles).R for angles in RenderSettings.of_exact_objects().grid().tolist()])
    templates = (np.array(spread_tilts(views)) @ views[:, None]).reshape(-1, 3, 3)
    assert max(rotation_angle(templates, turn).min() for turn in Rotation.random(500, rng=0).as_matrix()) < 23


@pytest.mark.parametrize("seed", range(5))
def test_the_solver_finds_the_pose_that_made_the_pixels(seed):
    rng = np.random.default_rng(seed)
    points, truth = (
        rng.uniform(-0.5, 0.5, (50, 3)),
        Placement(turn_about(rng.normal(size=3))[:3, :3], np.array([0.2, 0, 7]), 700, 224),
    )
    found = truth._replace(R=turn_about(rng.normal(0, 0.25, 3))[:3, :3] @ truth.R, t=np.array([0, 0.3, 9.0]))
    for _ in range(8):
        found = step(found, [Correspondences(points, truth.project(points), np.ones(50)).constraints(found)])
    assert rotation_angle(found.R, truth.R) < 0.01 and found.t == pytest.approx(truth.t, abs=1e-3)
