import pytest

from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path, sole_writer


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    (target := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_a_folder_has_one_writer(tmp_path):
    with sole_writer(tmp_path), pytest.raises(SvpError, match="another run"), sole_writer(tmp_path):
        pass
