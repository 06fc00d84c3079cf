import json
from pathlib import Path

import pytest

from evaluation.keypoints import KeypointLabel, read_keypoint_labels, score_keypoints
from predict import Box, Keypoint, SvpError
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.frame import Detection


def marked(image, **visible):
    return KeypointLabel(Annotation(Source.at(Path(image)), Detection(Box(0, 0, 200, 100))), visible)


def test_pck_and_apk_on_paper():
    pairs = [
        (marked("a", hub=(50, 50)), {"hub": Keypoint(62, 66, True, 0.9)}),  # 20 pixels away, which is the radius
        (marked("b"), {"hub": Keypoint(10, 10, True, 0.8)}),
        (marked("c", hub=(50, 50)), {"hub": Keypoint(50, 50, False, 0.7)}),
        (marked("d", hub=(50, 50)), {"hub": Keypoint(71, 50, True, 0.6)}),
    ]
    score = score_keypoints(pairs)["hub"]
    assert (score.count, score.pck, score.apk) == pytest.approx((3, 200 / 3, 100 * (1 + 2 / 3) / 3))


def test_a_label_is_claimed_once():
    guess = {"hub": Keypoint(50, 50, True, 0.9)}
    assert score_keypoints([(marked("a", hub=(50, 50)), guess), (marked("a", hub=(150, 50)), guess)])["hub"].apk == 50


@pytest.mark.parametrize("text", ["[]", "{", json.dumps({"images": [], "categories": []})])
def test_a_foreign_json_file_is_named(tmp_path, text):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(SvpError, match=r"labels\.json: not a COCO file"):
        read_keypoint_labels(tmp_path / "labels.json")
