import csv
import io
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predict import SvpError
from predict.jobs.outcomes import Request, Result
from predict.output.records import Extras
from predict.output.resuming import RowFile
from predict.output.rows import Format, write_rows
from viewpoint.formats.records import Source

NAMES = st.sampled_from(["a.jpg", "=b.jpg", 'c,"\n.jpg', "é 車.jpg", "\udcff.jpg"])


def run(path, form, names, rows_each):
    rows = RowFile(path, form, grouped=rows_each > 1)
    with rows.appending({"model": 1}) as stream:
        labels = rows.pending(Request(Source(name, Path(name))) for name in names)
        outcomes = (Result(label.source, None) for label in labels for _ in range(rows_each))
        write_rows(form, stream, outcomes, Extras(), header=not stream.tell())
    return path.read_bytes()


@given(
    st.lists(NAMES, min_size=1, max_size=6),
    st.sampled_from([Format.CSV, Format.JSONL]),
    st.integers(1, 3),
    st.floats(0, 1),
)
def test_a_file_cut_at_any_byte_is_finished_exactly(tmp_path_factory, names, form, rows_each, share):
    path = tmp_path_factory.mktemp("rows") / "rows"
    whole = run(path, form, names, rows_each)
    path.write_bytes(whole[: round(share * len(whole))])
    assert run(path, form, names, rows_each) == whole


def test_new_photos_are_added_and_other_files_and_settings_are_refused(tmp_path):
    run(path := tmp_path / "rows.csv", Format.CSV, ["a", "c"], 2)
    assert [line[:1] for line in run(path, Format.CSV, ["a", "b", "c"], 2).splitlines()[1:]] == [
        b"a",
        b"a",
        b"c",
        b"c",
        b"b",
        b"b",
    ]
    with pytest.raises(SvpError, match="another model"), RowFile(path, Format.CSV, True).appending({"model": 2}):
        pass
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(SvpError, match="will not replace it"):
        run(tmp_path / "mine.csv", Format.CSV, ["a"], 1)


def test_a_killed_command_resumes(command, photo, tmp_path):
    names = [f"photos/{number // 50}/{number:03}.jpg" for number in range(200)]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        photo.save(tmp_path / name)
    arguments, output = ["predict", "photos", "--output", "rows.csv"], tmp_path / "rows.csv"
    with subprocess.Popen([sys.executable, "-m", *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (output.exists() and output.stat().st_size > 2000):
            time.sleep(0.005)
        process.kill()
    assert 1 < output.read_text().count("\n") < 200
    assert command(*arguments, cwd=tmp_path).returncode == 0
    assert [row["image"] for row in csv.DictReader(io.StringIO(output.read_text()))] == names
