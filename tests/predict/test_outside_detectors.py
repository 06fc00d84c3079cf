"""Each graph boxes the red part of its input, and reports that in the layout of one family of detectors."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from PIL import Image

from predict import SvpError
from predict.detect import Finder, FunctionDetector, load_detector
from predict.model import SHIPPED_MODEL, Model
from viewpoint.formats.photo import read_photo

RED = (500, 100, 820, 260)
WIDTH, HEIGHT, ROWS = 320, 256, 300
GRAPH = """<ir_version: 9, opset_import: ["": 18]>
detector (float[1, 3, 256, 320] images {more}) => ({outputs}) <float[3, 1, 1] redness = {{1, -1, -1}},
    int64[1] colours = {{1}}, int64[2] not_x = {{1, 2}}, int64[2] not_y = {{1, 3}}, float half = {{0.5}}> {{
    weighted = Mul(images, redness)
    summed = ReduceSum(weighted, colours)
    over = Greater(summed, half)
    red = Cast<to = 1>(over)
    xs = ReduceMax<keepdims = 0>(red, not_x)
    ys = ReduceMax<keepdims = 0>(red, not_y)
    x1 = ArgMax<axis = 1>(xs)
    y1 = ArgMax<axis = 1>(ys)
    x2 = ArgMax<axis = 1, select_last_index = 1>(xs)
    y2 = ArgMax<axis = 1, select_last_index = 1>(ys)
    edges = Concat<axis = 1>(x1, y1, x2, y2)
    box = Cast<to = 1>(edges)
    {steps}
}}"""
CORNERS = np.eye(4)
MIDDLES = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])
SHARES = MIDDLES / ((WIDTH, HEIGHT) * 2)
NAMES = {"names": "{0: 'person', 1: 'Car', 2: 'bus'}"}
COCO_CAR = 0.9 * np.eye(80)[2]


def table(box, *rest):
    """(1, ROWS, values), as a function of the box: the first two rows hold it, and then `rest`."""
    return lambda edges: np.pad([[np.r_[edges @ box, rest]] * 2], ((0, 0), (0, ROWS - 2), (0, 0)))


def by_value(rows):
    return lambda edges: rows(edges).transpose(0, 2, 1)


LAYOUTS = {
    "YOLOv8": (NAMES, {"output0": by_value(table(MIDDLES, 0.1, 0.9, 0.2))}),
    "YOLOv8 without names": ({}, {"output0": by_value(table(MIDDLES, *COCO_CAR))}),
    "masks": (NAMES, {"output0": by_value(table(MIDDLES, 0.1, 0.9, 0.2, 5, 5))}),
    "turned": (
        NAMES | {"task": "obb"},
        {"output0": by_value(table(MIDDLES[:, [0, 1, 3, 2]], 0.1, 0.9, 0.2, np.pi / 2))},
    ),
    "YOLOv5": (NAMES, {"output0": table(MIDDLES, 0.9, 0.1, 1, 0.2)}),
    "end to end": (NAMES | {"end2end": "True"}, {"output0": table(CORNERS, 0.9, 1)}),
    "Ultralytics' RT-DETR": (NAMES | {"head": "RTDETRDecoder"}, {"output0": table(SHARES, 0.9, 1)}),
    "its older RT-DETR": (NAMES, {"output0": table(SHARES, 0.1, 0.9, 0.2)}),
    "RT-DETR": (
        {},
        {
            "labels": lambda _: np.full((1, ROWS), 2),
            "boxes": table(CORNERS),
            "scores": lambda _: np.full((1, ROWS), 0.9),
        },
    ),
    "Hugging Face": ({}, {"logits": lambda _: np.tile(COCO_CAR * 8 - 5, (1, ROWS, 1)), "pred_boxes": table(SHARES)}),
}


def write_graph(path, metadata, outputs):
    """Each output is linear in the box, so it is one matrix product."""
    constants, steps, declared = {}, [], []
    for name, output in outputs.items():
        offset = output(np.zeros(4))
        constants[f"{name}_slope"] = np.array([(output(edge) - offset).ravel() for edge in np.eye(4)], np.float32)
        constants |= {f"{name}_offset": offset.ravel().astype(np.float32), f"{name}_shape": np.array(offset.shape)}
        steps += [
            f"{name}_flat = Gemm(box, {name}_slope, {name}_offset)",
            f"{name} = Reshape({name}_flat, {name}_shape)",
        ]
        declared.append(f"float{list(offset.shape)} {name}")
    more = ", int64[1, 2] orig_target_sizes" * ("labels" in outputs)
    model = onnx.parser.parse_model(GRAPH.format(more=more, outputs=", ".join(declared), steps="\n".join(steps)))
    model.graph.initializer.extend(numpy_helper.from_array(values, name) for name, values in constants.items())
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def model():
    return Model(SHIPPED_MODEL)


@pytest.fixture(scope="module")
def frame():
    picture = Image.new("RGB", (1000, 400), "blue")
    picture.paste("red", RED)
    return read_photo(picture)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_box_in_the_photo_s_pixels(layout, model, frame, tmp_path):
    [found] = load_detector(model, write_graph(tmp_path / "a.onnx", *LAYOUTS[layout]))(frame, 1)
    assert (found.category, found.score) == ("car", pytest.approx(0.9, abs=0.01))
    assert found.box == pytest.approx(RED, abs=5)


def test_classes_and_scores_choose_among_its_boxes(model, frame, tmp_path):
    path = write_graph(tmp_path / "a.onnx", *LAYOUTS["YOLOv8"])
    assert load_detector(model, path, ["person"])(frame, 1) == load_detector(model, path, (), 0.95)(frame, 1) == []
    with pytest.raises(SvpError, match="no class 'tram'; it has bus, car, person"):
        load_detector(model, path, ["tram"])


def test_a_text_file_names_the_classes_of_a_graph_that_does_not(model, frame, tmp_path):
    path = write_graph(tmp_path / "a.onnx", {}, LAYOUTS["YOLOv8"][1])
    with pytest.raises(SvpError, match=r"a\.onnx: .* 3 classes.*\.txt"):
        load_detector(model, path)(frame, 1)
    (tmp_path / "a.txt").write_bytes("\ufeffkart\r\nTractor\r\ncombine harvester\r\n".encode())
    assert [found.category for found in load_detector(model, path)(frame, 1)] == ["tractor"]


def test_a_graph_that_is_no_detector_is_refused(model, tmp_path):
    path = write_graph(tmp_path / "a.onnx", {}, {"logits": lambda edges: np.ones((1, 1000))})
    with pytest.raises(SvpError, match=r"a\.onnx: not a detector .* \[1, 1000\]"):
        load_detector(model, path)


def test_the_command_takes_a_graph(command, frame, tmp_path):
    frame.picture.save(photo := tmp_path / "a.png")
    options = "--detect", "--detector", write_graph(tmp_path / "a.onnx", *LAYOUTS["RT-DETR"]), "--format", "jsonl"
    row = json.loads(command("predict", photo, "--model", "shipped", *options).stdout)
    assert [row[edge] for edge in ("x1", "y1", "x2", "y2")] == pytest.approx(RED, abs=5)


def test_any_function_is_a_detector(finder, street, tmp_path):
    """A large JPEG is decoded at half its size, which the function need not know."""
    street[0].resize((6000, 2400)).save(path := tmp_path / "a.jpg")

    def boxes(pixels):
        scale = pixels.shape[1] / 1000
        return [(*(np.array(street[1]) * scale), 0.7, "Car"), np.array([5, 5, 5, 5])]

    [(view, category, score)] = Finder(finder.predictor, FunctionDetector(boxes)).find(path)
    assert (view.azimuth, category, score) == (pytest.approx(40, abs=8), "car", 0.7)
    assert view.box == pytest.approx(street[1].scaled(6, 6))
    with pytest.raises(SvpError, match="must give x1, y1, x2, y2"):
        Finder(finder.predictor, FunctionDetector(lambda pixels: [(1, 2)])).find(street[0])
