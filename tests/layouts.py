"""Tiny datasets in the layouts in which the real ones are distributed. Each photo is of the car from azimuth 40."""

import numpy as np
from scipy.io import savemat

from viewpoint.geometry.vehicles import CAR_KEYPOINTS

ALPHA = np.radians(40 - 270 + 360)
DIFFICULT_BOX = (10, 10, 60, 40)
CALIBRATION = "P0: 1 0 1 0 0 1 1 0 0 0 1 0\nP2: 700 0 600 45 0 700 170 0.2 0 0 1 0.003\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_text(text) if isinstance(text, str) else text.save(path)


def kitti_line(box, kind="Car", truncated=0, occluded=0):
    return f"{kind} {truncated} {occluded} {ALPHA:.4f} {' '.join(map(str, box))} 1.5 1.6 4 1 1.7 9 0.1\n"


def write_kitti(root, picture, box):
    others = [kitti_line((0, 0, 30, 20), *marks) for marks in (("Car", 0.3), ("Car", 0, 2), ("Van",), ("Pedestrian",))]
    write(root / "training/image_2/000007.png", picture)
    write(root / "training/calib/000007.txt", CALIBRATION)
    write(
        root / "training/label_2/000007.txt",
        "".join([kitti_line(box), *others, "DontCare -1 -1 -10 5 5 9 9 -1 -1 -1 -1000 -1000 -1000 -10\n"]),
    )


def write_pascal(root, picture, box):
    def car(kind="car", difficult=0, occluded=0, **view):
        view = {
            "azimuth": 40,
            "elevation": 4,
            "theta": -2,
            "distance": 5,
            "azimuth_coarse": 45,
            "elevation_coarse": 0,
        } | view
        return (
            kind,
            np.add(DIFFICULT_BOX if difficult else box, (1, 1, 0, 0)),
            view if kind == "car" else np.empty((0, 0)),
            difficult,
            occluded,
            0,
        )

    fields = [(name, object) for name in ("class", "bbox", "viewpoint", "difficult", "occluded", "truncated")]
    for folder, name, objects in [
        ("car_pascal", "2008_1.jpg", [car(), car(occluded=1, distance=0, azimuth=0), car(difficult=1), car("person")]),
        ("car_pascal", "2008_2.jpg", [car()]),
        ("car_imagenet", "n029_1.JPEG", [car(azimuth=-320)]),
    ]:
        write(path := root / "Images" / folder / name, picture)
        (records := root / "Annotations" / folder).mkdir(parents=True, exist_ok=True)
        savemat(records / f"{path.stem}.mat", {"record": {"filename": name, "objects": np.array([objects], fields)}})
    write(root / "PASCAL/VOCdevkit/VOC2012/ImageSets/Main/val.txt", "2008_1\n2008_9\n")
    write(root / "PASCAL/VOCdevkit/VOC2012/ImageSets/Main/train.txt", "2008_2\n")
    write(root / "Image_sets/car_imagenet_val.txt", "n029_1\n")


def write_epfl(root, picture, box):
    """Eleven cars of four frames. The first turns the other way."""
    lines = [
        "11 376 250",
        "4 " * 11,
        "tripod_seq_%02d_%03d.jpg",
        "bbox_%02d.txt",
        "4 " * 11,
        "2 " * 11,
        "-1 " + "1 " * 10,
    ]
    write(root / "tripod-seq/tripod-seq.txt", "\r\n".join(lines))
    write(root / "tripod-seq/times.txt", "0 10 14 36 \n" * 11)
    for car in range(1, 12):
        write(root / f"tripod-seq/bbox_{car:02}.txt", f"{box[0]} {box[1]} {box[2] - box[0]} {box[3] - box[1]}\n" * 4)
    for frame in range(1, 5):
        write(root / f"tripod-seq/tripod_seq_11_{frame:03}.jpg", picture)


def keypoint_labels(shard, row, name):
    """COCO labels of a view's true keypoints, in a tight crop of it."""
    truth, (x1, y1, x2, y2) = shard.keypoints(), shard.boxes[row].tolist()
    order = [truth.names.index(keypoint) for keypoint in CAR_KEYPOINTS]
    points = np.c_[truth.pixels[row] - (x1, y1), 1 + truth.visible[row]][order].round().astype(int)
    label = {"image_id": 1, "category_id": 1, "bbox": [0, 0, x2 - x1, y2 - y1], "keypoints": points.ravel().tolist()}
    return {
        "images": [{"id": 1, "file_name": name}],
        "categories": [{"id": 1, "name": "car", "keypoints": list(CAR_KEYPOINTS)}],
        "annotations": [label],
    }
