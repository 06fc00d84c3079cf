import csv
import io
import json
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from predict import SvpError
from predict.jobs.outcomes import Request, Result
from predict.output.records import Extras
from predict.output.resuming import RowFile
from predict.output.rows import Format
from tests.layouts import write
from viewpoint.formats.records import Failure, Source

NAMES = st.sampled_from(["a.jpg", "=b.jpg", 'c,"\n.jpg', "é 車.jpg", "\udcff.jpg", "d\r.jpg"])
FORMS = st.sampled_from([Format.CSV, Format.JSONL])


def run(path, names, rows_each=1, form=Format.CSV, model=1, bad=(), stop_after=None):
    def predict(requests):
        outcomes = (
            Failure(item.source, "bad") if item.source.name in bad else Result(item.source, None)
            for item in requests
            for _ in range(rows_each)
        )
        for number, outcome in enumerate(outcomes):
            if number == stop_after:
                raise KeyboardInterrupt
            yield outcome

    requests = (Request(Source(name, path.parent / name)) for name in names)
    RowFile(path, form, Extras(), {"model": model}, grouped=rows_each > 1).carry_on(requests, predict)
    return path.read_bytes()


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


@given(st.lists(NAMES, min_size=1, max_size=6), FORMS, st.integers(1, 3), st.floats(0, 1))
def test_a_file_cut_at_any_byte_is_finished_exactly(tmp_path_factory, names, form, rows_each, share):
    path = tmp_path_factory.mktemp("rows") / "rows"
    whole = run(path, names, rows_each, form)
    path.write_bytes(whole[: round(share * len(whole))])
    assert run(path, names, rows_each, form) == whole


@given(st.lists(NAMES, min_size=1, unique=True), FORMS, st.integers(1, 3), st.lists(st.integers(0, 8), max_size=3))
def test_runs_stopped_at_any_row_end_as_one_run_does(tmp_path_factory, names, form, rows_each, stops):
    folder = tmp_path_factory.mktemp("rows")
    for stop in stops:
        with suppress(KeyboardInterrupt):
            run(folder / "stopped", names, rows_each, form, stop_after=stop)
    assert run(folder / "stopped", names, rows_each, form) == run(folder / "clean", names, rows_each, form)


def test_new_photos_are_added_and_other_files_and_settings_are_refused(tmp_path):
    run(path := tmp_path / "rows.csv", [], model=0)
    run(path, "ac", 2)
    run(path, "abc", 2)
    assert "".join(row["image"] for row in rows_of(path)) == "aaccbb"
    with pytest.raises(SvpError, match="another model"):
        run(path, "a", model=2)
    path.write_text(changed := path.read_text().replace(",", ";"))
    with pytest.raises(SvpError, match="columns have been changed"):
        run(path, "a", 2)
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(SvpError, match="will not replace it"):
        run(tmp_path / "mine.csv", "a")
    assert (path.read_text(), (tmp_path / "mine.csv").read_text()) == (changed, "mine")


@pytest.mark.parametrize("note", ["dented", '5" rim'])
def test_notes_and_a_spreadsheet_s_saving_outlast_a_rerun(tmp_path, note):
    header, *rows = run(path := tmp_path / "rows.csv", "ab", 2).decode().splitlines()
    edited = "\r\n".join([f"\ufeff{header},notes", *rows[:-1], f"{rows[-1]},{note}"]).encode()
    path.write_bytes(edited)
    assert run(path, "abc", 2).startswith(edited)
    assert "".join(row["image"] for row in rows_of(path)) == "aabbcc"


def test_failures_are_tried_again_and_never_take_the_place_of_results(tmp_path):
    for name in "ab":
        write(tmp_path / name, "one")
    run(path := tmp_path / "rows.csv", "ab", bad="b")
    run(path, "ab", bad="b")
    assert [row["status"] for row in rows_of(path)] == ["no-object", "error"]
    write(tmp_path / "a", "damaged")
    run(path, "ab", bad="a")
    assert [(row["image"], row["error"]) for row in rows_of(path)] == [("a", ""), ("a", "bad"), ("b", "")]


def test_a_photo_is_known_by_its_file_and_not_by_its_spelling(command, hog_model, photo, tmp_path):
    def predict(*inputs, cwd):
        assert (
            command("predict", *inputs, "--output", tmp_path / "all.csv", "--model", hog_model, cwd=cwd).returncode == 0
        )
        return [float(row["azimuth"]) for row in rows_of(tmp_path / "all.csv")]

    mirrored = photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    write(first := tmp_path / "day1/IMG_0001.png", photo)
    write(tmp_path / "day2/IMG_0001.png", mirrored)
    assert predict(".", cwd=first.parent) == [40]
    assert predict(".", first, cwd=tmp_path / "day2") == [40, 320]
    write(first, mirrored)
    assert predict("day1", first, cwd=tmp_path) == [320, 320]


def test_boxes_are_known_by_their_edges_and_a_forgotten_folder_can_be_added(command, hog_model, street, tmp_path):
    def predict(*options):
        command("predict", "--boxes", "text", "--output", "rows.jsonl", "--model", hog_model, *options, cwd=tmp_path)
        return [json.loads(line)["x1"] for line in (tmp_path / "rows.jsonl").read_text().splitlines()]

    write(tmp_path / "shots/1.png", street[0])
    write(tmp_path / "text/1.txt", "0 0.6 0.5 0.2 0.4\n0 0.9 0.5 0.2 0.4\n")
    assert predict() == [None, None]
    assert predict("--images", "shots") == [500, 800]
    write(tmp_path / "text/1.txt", "0 0.2 0.5 0.2 0.4\n0 0.6 0.5 0.2 0.4\n")
    assert predict("--images", "shots") == [500, 100]


def test_a_killed_command_resumes(command, photo, tmp_path):
    names = [f"photos/{number // 50}/{number:03}.jpg" for number in range(300)]
    for name in names:
        write(tmp_path / name, photo)
    arguments, output = ["predict", "photos", "--output", "rows.csv"], tmp_path / "rows.csv"
    with subprocess.Popen([sys.executable, "-m", *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (output.exists() and output.stat().st_size > 2000):
            time.sleep(0.005)
        process.kill()
    assert 1 < output.read_text().count("\n") < 200
    assert command(*arguments, cwd=tmp_path).returncode == 0
    assert [row["image"] for row in rows_of(output)] == names


def test_a_deleted_row_stays_deleted_and_a_typed_last_line_stays(tmp_path):
    first, _, *others = run(path := tmp_path / "rows.jsonl", "ab", 2, Format.JSONL).splitlines(keepends=True)
    path.write_bytes(edited := b"".join([first, *others, b"checked"]))
    assert run(path, "ab", 2, Format.JSONL) == edited + b"\n"
