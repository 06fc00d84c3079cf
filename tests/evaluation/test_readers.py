import json

import pytest

from evaluation.readers import Subset, read_dataset
from evaluation.scoring import evaluate, evaluate_file
from predict import SvpError
from tests.layouts import DIFFICULT_BOX, kitti_line, write, write_epfl, write_kitti, write_pascal


def test_kitti_keeps_the_fully_visible_cars(street, predictor, tmp_path):
    write_kitti(tmp_path, *street)
    for path in (
        tmp_path,
        tmp_path / "training",
        tmp_path / "training/label_2",
        tmp_path / "training/label_2/000007.txt",
    ):
        [car] = (dataset := read_dataset(path)).labels
        assert (car.source.path.name, car.detection.box, car.viewpoint.azimuth) == (
            "000007.png",
            street[1],
            pytest.approx(40, abs=0.01),
        )
    assert sorted(label.detection.category for label in dataset.ignored) == ["car", "car", "dontcare", "van"]
    assert evaluate(predictor, dataset).scores.azimuth.median < 0.01
    assert [len(read_dataset(tmp_path, subset=part, classes=["Car", "van"]).labels) for part in Subset] == [4, 2, 1]


def test_kitti_tracking_groups_by_track_and_names_a_bad_line(street, tmp_path):
    write(tmp_path / "image_02/0003/000012.jpg", street[0])
    write(tmp_path / "label_02/0003.txt", f"12 5 {kitti_line(street[1])}12 6 Car 0 0\n")
    [car], [bad] = (dataset := read_dataset(tmp_path)).labels, dataset.failures
    assert (car.source.path, car.group) == (tmp_path / "image_02/0003/000012.jpg", "0003/5")
    assert "0003.txt, line 2" in str(bad)


def test_pascal_s_splits_coarse_angles_and_difficult_objects(street, tmp_path):
    write_pascal(tmp_path, *street)
    dataset = read_dataset(tmp_path)
    assert [(label.detection.box, *label.viewpoint) for label in dataset.labels] == [
        (street[1], 40, 4, -2),
        (street[1], 45, 0, -2),
    ]
    assert (len(dataset.ignored), len(read_dataset(tmp_path, subset=Subset.VISIBLE).labels)) == (0, 1)
    splits = [read_dataset(tmp_path, split).labels for split in ("train", "ImageNet-val")]
    assert [(label.source.name, label.viewpoint.azimuth) for [label] in splits] == [
        ("2008_2.jpg", 40),
        ("n029_1.JPEG", 40),
    ]
    (tmp_path / "Annotations/car_pascal/2008_9.mat").write_text("junk")
    assert "not a PASCAL3D+ record" in read_dataset(tmp_path).failures[-1].cause


def test_epfl_s_angles_come_from_times(street, tmp_path):
    write_epfl(tmp_path, *street)
    assert [label.viewpoint.azimuth for label in read_dataset(tmp_path).labels[:8]] == [
        100,
        0,
        320,
        100,
        260,
        0,
        40,
        260,
    ]
    assert {
        (label.group, label.detection.box, label.source.path.exists())
        for label in read_dataset(tmp_path, "test").labels
    } == {("11", street[1], True)}
    write(tmp_path / "tripod-seq/times.txt", "0 1 2 3\n")
    with pytest.raises(SvpError, match=r"tripod-seq\.txt: it does not fit"):
        read_dataset(tmp_path)


def test_unconfirmed_guesses_are_not_scored(tmp_path):
    write(tmp_path / "labels.csv", "image,azimuth,Confirmed\na.jpg,1,yes\nb.jpg,2,No\nc.jpg,3,\n")
    assert [label.source.name for label in read_dataset(tmp_path).labels] == ["a.jpg", "c.jpg"]


def test_another_tool_s_answers_are_matched_by_name_and_box(tmp_path):
    rows = ["day/a.jpg,0,0,10,10,10", "day/a.jpg,50,0,60,10,20", "day/b.jpg,0,0,10,10,30", "night/b.jpg,0,0,10,10,40"]
    write(tmp_path / "labels.csv", "\n".join(["image,x1,y1,x2,y2,azimuth", *rows]))
    dataset, answers = read_dataset(tmp_path), [("D:\\set\\day\\a.jpg", 50, 22), ("a", 1, 11), ("night/b.jpg", 0, -316)]
    lines = [
        json.dumps({"image": name, "x1": x, "y1": 0, "x2": x + 10, "y2": 10, "azimuth": at}) for name, x, at in answers
    ]
    write(tmp_path / "boxed.jsonl", "\n".join(lines))
    write(tmp_path / "plain.csv", "Image;Azimuth\ndusk/a.jpg;99\na.jpg;11\na.jpg;22,0\nnight/b.jpg;44\n")
    for name in ("boxed.jsonl", "plain.csv"):
        result = evaluate_file(tmp_path / name, dataset)
        assert (result.errors.azimuth.tolist(), result.failures) == ([1, 2, 4], 1)
    write(tmp_path / "unclear.csv", "image,azimuth\nb.jpg,0\n")
    with pytest.raises(SvpError, match=r"line 2: b\.jpg: several photos"):
        evaluate_file(tmp_path / "unclear.csv", dataset)


def test_pascal_s_average_precision_leaves_out_buses_and_counts_difficult_cars_as_false(street, tmp_path):
    def precision(*found):
        rows = [f"{name},{','.join(map(str, box))},40,{kind},{score}" for name, box, kind, score in found]
        write(tmp_path / "found.csv", "\n".join(["image,x1,y1,x2,y2,azimuth,category,score", *rows]))
        return evaluate_file(tmp_path / "found.csv", read_dataset(tmp_path, subset=Subset.VISIBLE)).figures["AP"]

    write_pascal(tmp_path, *street)
    write(tmp_path / "PASCAL/VOCdevkit/VOC2012/JPEGImages/2008_9.jpg", street[0])
    car = "2008_1", street[1], "car", 0.5
    assert precision(car, ("2008_9", street[1], "bus", 0.9)) == 100
    assert precision(car, ("2008_1", DIFFICULT_BOX, "car", 0.9)) == 50
