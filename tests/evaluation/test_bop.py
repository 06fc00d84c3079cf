"""BOP's errors, against values worked out by hand, and its rules for which answers count."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from evaluation.bop import evaluate_bop
from evaluation.bop_dataset import read_bop
from evaluation.bop_metrics import PoseErrors
from viewpoint.errors import SvpError
from viewpoint.formats.bop import RESULT_FIELDS, BopResult
from viewpoint.geometry.angles import turn_about_z
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.symmetries import Symmetries

# A flat diamond 100 long and 60 wide, which is the same when it is turned half round.
PLY = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(f"property float {axis}\n" for axis in "xyz")
PLY += (
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n50 0 0\n0 30 0\n-50 0 0\n0 -30 0\n4 0 1 2 3\n"
)
PLACES = ((0, 0, 1000), (300, 0, 1000), (-300, 0, 1000))


@pytest.fixture
def root(tmp_path):
    """One photo, 1,280 wide, with three diamonds. The last is the least visible, and is no target."""
    poses = [{"cam_R_m2c": np.eye(3).ravel().tolist(), "cam_t_m2c": place, "obj_id": 3} for place in PLACES]
    files = {
        "models/models_info.json": {
            3: {"diameter": 100, "symmetries_discrete": [np.diag([-1, -1, 1, 1]).ravel().tolist()]}
        },
        "test_targets_bop19.json": [{"scene_id": 2, "im_id": 7, "obj_id": 3, "inst_count": 2}],
        "test_primesense/000002/scene_camera.json": {7: {"cam_K": [1000, 0, 639.5, 0, 1000, 359.5, 0, 0, 1]}},
        "test_primesense/000002/scene_gt.json": {7: poses},
        "test_primesense/000002/scene_gt_info.json": {
            7: [{"bbox_visib": [5, 6, 9, 9], "visib_fract": v} for v in (1, 0.8, 0.3)]
        },
    }
    (photos := tmp_path / "test_primesense/000002/rgb").mkdir(parents=True)
    (tmp_path / "models").mkdir()
    for name, contents in files.items():
        (tmp_path / name).write_text(json.dumps(contents))
    (tmp_path / "models/obj_000003.ply").write_text(PLY)
    Image.new("RGB", (1280, 720)).save(photos / "000007.png")
    return tmp_path


def scores(root, *answers):
    rows = [BopResult(2, 7, 3, score, Pose(np.eye(3), np.array(place, float))) for score, place in answers]
    (path := root / "results.csv").write_text("\n".join([",".join(RESULT_FIELDS), *map(str, rows)]))
    return evaluate_bop(root, {}, [path])[str(path)].figures["all"]


def test_errors_are_the_least_over_the_symmetries(root):
    dataset = read_bop(root)
    truth, diamond = dataset.instances[0], dataset.objects[3]
    assert (truth.box, truth.camera.cx, truth.photo.name) == ((5, 6, 15, 16), 640, "000007.png")
    turned = Pose(turn_about_z(180), np.array([8.0, 0, 1000]))
    assert PoseErrors.of(turned, truth, diamond, 1280) == pytest.approx((0, 0.08, 4, 0.08), abs=1e-5)
    assert PoseErrors.of(turned, truth, diamond._replace(symmetries=Symmetries()))[:3] == pytest.approx(
        (180, 1.08, 108)
    )
    askew = replace(truth.pose, R=turn_about_z(60))
    assert PoseErrors.of(askew, truth, diamond)[:2] == pytest.approx((60, 0.5))
    disc = diamond._replace(symmetries=Symmetries(continuous=((0, 0, 2, 0, 0, 0),)))
    assert PoseErrors.of(askew, truth, disc)[:2] == pytest.approx((0, 0), abs=0.005)


def test_only_the_surest_answers_count_and_each_instance_once(root):
    found = scores(root, (0.9, (312, 0, 1000)), (0.8, PLACES[0]))
    recalls = found["count"], found["MSSD recall"], found["MSPD recall"], found["ADD(-S) recall"]
    assert recalls == pytest.approx((2, 90, 95, 50))
    assert scores(root, (0.9, PLACES[0]), (0.8, PLACES[0]), (0.7, PLACES[1]))["MSSD recall"] == 50
    assert scores(root, (0.9, PLACES[2]))["MSSD recall"] == 0
    assert scores(root, (0.9, PLACES[0]))["median rotation error (°)"] == (0 + 180) / 2
    (root / "test_targets_bop19.json").unlink()
    assert scores(root, (0.9, PLACES[0]))["count"] == 3


def test_bad_files_are_named(root, command):
    (results := root / "results.csv").write_text(",".join(RESULT_FIELDS) + "\n2,7,3,1,1 0 0,0 0 9,-1\n")
    with pytest.raises(SvpError, match=r"results\.csv, line 2: not a BOP result"):
        evaluate_bop(root, {}, [results])
    result = command("evaluation", root, "--model", "shipped")
    assert result.returncode == 1 and "need exact objects" in result.stderr
    (root / "test_primesense/000002/scene_gt.json").write_text('{"7": [{"obj_id": 3}]}')
    with pytest.raises(SvpError, match=r"scene_gt\.json: not as BOP writes it: 'cam_R_m2c' is missing"):
        read_bop(root)
