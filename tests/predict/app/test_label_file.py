from concurrent.futures import ThreadPoolExecutor

import pytest

from predict.app.label_file import LARGEST_FILE, Change, LabelFile, StaleVersionError
from viewpoint.errors import SvpError
from viewpoint.formats.labels import read_labels


def save(folder, photo, action="insert", row=0, version=None, **others):
    file = LabelFile(folder)
    version = [saved.text for saved in file.rows().get(photo, [])] if version is None else version
    return file.apply(Change(photo=photo, version=version, action=action, row=row, **others), lambda row: None)


def test_a_save_keeps_what_a_spreadsheet_wrote(tmp_path):
    lines = ["Survey", "", "Image;Azimuth;Notes", "old.jpg;12,5;dented;spare", "broken.jpg;north", "=new.jpg;7;keep me"]
    (tmp_path / "labels.csv").write_bytes("\r\n".join(lines).encode())
    box = {"x1": 1.5, "y1": 2, "x2": 12345.67, "y2": 40}
    save(tmp_path, "=new.jpg", "replace", values=box | {"azimuth": 90.25, "tilt": None, "confirmed": True})
    save(tmp_path, "=new.jpg", row=1, values=box | {"x1": 50, "azimuth": 0, "occluded": False})
    lines[2] += ";;x1;y1;x2;y2;confirmed"
    lines[5:] = ["=new.jpg;90,25;keep me;;1,5;2;12345,67;40;yes", "./=new.jpg;0;;;50;2;12345,67;40;"]
    assert (tmp_path / "labels.csv").read_bytes() == "\r\n".join(lines).encode()


@pytest.mark.parametrize("name", ["-a.jpg", " a.jpg", 'a, "b".jpg', "two\nlines.jpg", "été/a.jpg"])
def test_a_new_row_names_its_photo(tmp_path, name):
    save(tmp_path, name, values={"azimuth": 1})
    assert [label.source.path for label in read_labels(tmp_path / "labels.csv")] == [tmp_path / name]


def test_every_spelling_of_a_photo_is_that_photo(tmp_path):
    spellings = [
        "cars/a.jpg",
        "./cars/a.jpg",
        "cars\\a.jpg",
        f"{tmp_path}/cars/a.jpg",
        f"../{tmp_path.name}/cars/a.jpg",
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["image", *spellings]))
    assert list(LabelFile(tmp_path).rows()) == ["cars/a.jpg"]


def test_saves_at_the_same_time_are_all_kept(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: save(tmp_path, f"{number}.jpg", values={"azimuth": number}), range(12)))
    assert sorted(label.viewpoint.azimuth for label in read_labels(tmp_path / "labels.csv")) == list(range(12))


def test_confirming_a_row_that_has_changed_is_not_taken_for_a_repeat(tmp_path):
    (tmp_path / "labels.csv").write_text("image,azimuth,confirmed\na.jpg,99,yes\n")
    with pytest.raises(StaleVersionError):
        save(tmp_path, "a.jpg", "replace", version=["a.jpg,10,"], values={"confirmed": True})


def test_a_linked_file_stays_linked_and_keeps_its_permissions(tmp_path):
    (target := tmp_path / "kept.csv").write_text("image,azimuth\n")
    target.chmod(0o660)
    (tmp_path / "labels.csv").symlink_to(target)
    save(tmp_path, "a.jpg", values={"azimuth": 1})
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("image,azimuth\na.jpg,1\n", 0o660)


@pytest.mark.parametrize(
    ("text", "change", "cause"),
    [
        ("image,azimuth,Azimuth\n", {}, "two columns named azimuth"),
        ("image,azimuth\n", {"text": "b.jpg,1"}, "does not name this photo"),
        ("image,azimuth\n", {"action": "remove"}, "has no row 1"),
        ("image,azimuth\nb.jpg,1,5\n", {"values": {"confirmed": True}}, "line 2: there are more cells than columns"),
        ("image\n".ljust(LARGEST_FILE + 1), {}, "larger than the limit of 20 MB"),
    ],
    ids=range(5),
)
def test_a_save_that_cannot_be_right_is_refused(tmp_path, text, change, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(SvpError, match=cause):
        save(tmp_path, "a.jpg", **change)
    assert (tmp_path / "labels.csv").read_text() == text
