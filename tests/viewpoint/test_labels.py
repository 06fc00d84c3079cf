import pytest

from predict.inputs.boxes import read_boxes
from viewpoint.errors import SvpError
from viewpoint.formats.labels import read_labels

HEADER = "image,x1,y1,x2,y2,azimuth,elevation\n"
CLEAN = HEADER + "cars/é.jpg,1.5,2,30,40,350,5.5\nb.jpg,,,,,10,\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
    return read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", ";").replace(".5", ",5"), "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace(HEADER, HEADER.upper()), "utf-8"),
        ("Car park survey,,\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"), "utf-8"),
        (CLEAN.replace("cars/", "cars\\"), "utf-8"),
        (CLEAN.replace("350", "-10"), "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    assert [
        (label.source.path, label.detection.box, *label.viewpoint[:2]) for label in read(tmp_path, text, encoding)
    ] == [
        (tmp_path / "cars/é.jpg", (1.5, 2, 30, 40), 350, 5.5),
        (tmp_path / "b.jpg", None, 10, None),
    ]


@pytest.mark.parametrize(("text", "x2"), [("1.234,5", 1234.5), ("1,234.5", 1234.5), ("1 234", 1234), ("7,125", 7.125)])
def test_numbers_between_semicolons(tmp_path, text, x2):
    [label] = read(tmp_path, f"image;x1;y1;x2;y2;azimuth\na.jpg;0;0;{text};9;0")
    assert label.detection.box.x2 == x2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,1,2,wide,40,0,0", "x2 'wide' is not a number"),
        ("a.jpg,1,2,,40,0,0", "no x2"),
        ("a.jpg,1,2,30,40,,0", "no azimuth"),
        (",1,2,30,40,0,0", "no image"),
        ("a.jpg,1,5,2,30,40,0,7", "more cells than columns"),
        ('a.jpg,1,2,"1,234",40,0,0', "thousands"),
    ],
)
def test_a_bad_row_keeps_its_place_and_spares_the_rest(tmp_path, row, cause):
    bad, good = read(tmp_path, f"{HEADER}{row}\nb.jpg,1,2,30,40,0,0\n")
    assert cause in bad.cause
    assert bad.source.place.endswith("labels.csv, line 2")
    assert good.viewpoint == (0, 0, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header"),
        ("image,x1,y1,w,h\na.jpg,1,2,3,4", "no x2, y2"),
        (HEADER, "no rows"),
        ("image,x1,y1,x2,y2,x1\n", "two columns named x1"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    with pytest.raises(SvpError, match=f"labels.csv: .*{cause}"):
        (tmp_path / "labels.csv").write_text(text)
        read_boxes(tmp_path / "labels.csv")


def test_an_encoding_is_never_guessed(tmp_path):
    with pytest.raises(SvpError, match=r"labels\.csv, line 2: not UTF-8 text; save it as UTF-8"):
        read(tmp_path, CLEAN, "windows-1252")
