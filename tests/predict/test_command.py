import csv
import io
import json
import subprocess
import sys

import pytest
from PIL import Image


@pytest.fixture
def predict(command, hog_model, photo, tmp_path):
    (tmp_path / "photos/more").mkdir(parents=True)
    photo.save(tmp_path / "photos/car.JPG")
    photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "photos/more/car.png")
    (tmp_path / "photos/notes.txt").write_text("not a photo")
    return lambda *arguments: command("predict", *arguments, "--model", hog_model, cwd=tmp_path)


def test_a_folder_as_json_lines(predict, hog_model):
    result = predict("photos", "--format", "jsonl", "--top", 3)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert [(row["image"], row["azimuth"], row["status"], len(row["neighbours"])) for row in rows] == [
        ("photos/car.JPG", 40, "ok", 3),
        ("photos/more/car.png", 320, "ok", 3),
    ]
    assert f"Model: {hog_model}" in result.stderr


def test_one_bad_file_spares_the_rest(predict, tmp_path):
    (tmp_path / "photos/bad.jpg").write_text("junk")
    result = predict("photos")
    assert result.returncode == 1
    assert "photos/bad.jpg: not a picture" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["azimuth", "-", "40.0", "320.0"]


def test_boxes_give_one_row_each_in_order(predict, photo, tmp_path):
    street = Image.new("RGB", (900, 400), "grey")
    street.paste(photo, (500, 100))
    street.save(tmp_path / "photos/=street.png")
    box = f"500,100,{500 + photo.width},{100 + photo.height}"
    lines = ["image,x1,y1,x2,y2", "=street.png,50,50,10,10", f"=street.png,{box}", "car.JPG,x,0,9,9"]
    (tmp_path / "photos/boxes.csv").write_text("\n".join(lines))
    result = predict("--boxes", "photos/boxes.csv", "--format", "csv", "--top", 2)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert result.returncode == 1
    assert [(row["status"], row["azimuth"]) for row in rows] == [("error", ""), ("ok", "40.0"), ("error", "")]
    assert (rows[1]["image"], rows[1]["x1"], rows[1]["view_1"]) == ("./=street.png", "500.0", "2")
    assert "boxes.csv, line 2: =street.png: box (50, 50, 10, 10) is empty" in result.stderr


def test_drawings_replace_only_earlier_drawings(predict, photo, tmp_path):
    (tmp_path / "drawn").mkdir()
    photo.save(mine := tmp_path / "drawn/car.jpg")
    original = mine.read_bytes()
    for _ in range(2):
        assert predict("photos", "--draw", "drawn").returncode == 0
    assert sorted(path.name for path in mine.parent.glob("[!.]*")) == ["car-2.jpg", "car-3.jpg", "car.jpg"]
    assert mine.read_bytes() == original


def loaded_by(imports):
    return set(
        subprocess.check_output(
            [sys.executable, "-c", f"import sys, {imports}; print(*sys.modules)"], text=True
        ).split()
    )


def test_predicting_and_scoring_import_nothing_heavy():
    assert "onnxruntime" in (core := loaded_by("predict.__main__"))
    assert not core & {"cv2", "pi_heif", "filelock", "av", "fastapi", "predict.detect"}
    rest = loaded_by("predict.detect, predict.views.__main__, evaluation.__main__")
    assert not (core | rest) & {"torch", "bpy", "scipy", "onnx", "transformers", "matplotlib"}


def test_a_list_of_paths_comes_from_a_file_or_a_pipe(predict, command, hog_model, tmp_path):
    (tmp_path / "list.txt").write_bytes(b'\xef\xbb\xbf"photos\\car.JPG"\r\n\r\nphotos/more\r\n')
    piped = command("predict", "--list", "-", "--model", hog_model, cwd=tmp_path, input="photos\n")
    assert predict("--list", "list.txt").stdout == piped.stdout
    assert len(piped.stdout.splitlines()) == 3
    assert "skipped 1 files" in piped.stderr


def test_an_absent_gpu_is_an_error(predict):
    result = predict("photos", "--device", "cuda:99")
    assert (result.returncode, result.stdout) == (1, "")
    assert "--device cuda:99" in result.stderr


def test_drawings_are_never_predicted_and_never_replace_another_photo_s(predict, tmp_path):
    for _ in range(2):
        assert len(predict("photos", "--draw", "photos/more").stdout.splitlines()) == 3
    assert sorted(path.name for path in tmp_path.glob("photos/more/[!.]*")) == ["car-2.jpg", "car.jpg", "car.png"]
    for photo in ("photos/car.JPG", "photos/more/car.png"):
        predict(photo, "--draw", "drawn")
    assert len({path.read_bytes() for path in tmp_path.glob("drawn/*.jpg")}) == 2
