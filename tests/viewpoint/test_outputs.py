import os

import pytest

from tests.layouts import write
from viewpoint.errors import SvpError
from viewpoint.running.folders import walk
from viewpoint.running.outputs import Outputs


def put(folder, name, origin, text="ours"):
    outputs = Outputs(folder)
    with outputs.writing(path := outputs.claim(folder / name, origin), origin) as partial:
        partial.write_text(text)
    return path


def test_only_svp_s_own_unchanged_files_are_replaced_or_removed(tmp_path):
    write(mine := tmp_path / "a.txt", "mine")
    assert [put(tmp_path, "a.txt", origin).name for origin in ("one", "two", "one")] == [
        "a-2.txt",
        "a-3.txt",
        "a-2.txt",
    ]
    write(edited := tmp_path / "a-3.txt", "ours, with a note")
    outputs = Outputs(tmp_path)
    for path in (mine, edited):
        with pytest.raises(SvpError, match="will not replace it"), outputs.writing(path):
            pass
    for path in tmp_path.glob("*.txt"):
        outputs.remove(path)
    assert sorted(path.read_text() for path in tmp_path.glob("*.txt")) == ["mine", "ours, with a note"]


def test_the_longest_names_are_written_and_kept_apart(tmp_path):
    paths = [put(tmp_path, "é" * 125 + ".txt", origin, origin) for origin in ("one", "two")]
    assert [path.read_text() for path in paths] == ["one", "two"]
    assert max(len(os.fsencode(path.name)) for path in paths) <= 255


def test_linked_folders_are_searched_once_each(tmp_path):
    for name in ("root/real/a", "root/.hidden/b", "elsewhere/c", "elsewhere/deep/d"):
        write(tmp_path / name, "")
    links = {"root/again": "root/real", "root/deep": "elsewhere/deep", "root/far": "elsewhere", "elsewhere/up": "root"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(tmp_path / target)
    found = [path.relative_to(tmp_path / "root").as_posix() for _, files in walk(tmp_path / "root") for path in files]
    assert found == ["deep/d", "far/c", "real/a"]
