import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viewpoint.errors import SvpError
from viewpoint.formats.table_editor import TableEditor

COLUMNS = ("image", "azimuth", "notes")
ENCODINGS = [("", "utf-8"), *(("\ufeff", f"utf-{form}") for form in ("8", "16-le", "16-be", "32-le"))]
VALUES = st.text('ab é,;\t"\n\u2028🚗', max_size=6).map(str.strip)


def parse(contents):
    return TableEditor.parse(Path("labels.csv"), contents, ["image"])


@st.composite
def files(draw):
    """Its records as lists of spelt cells, its separator, and a function from such records to its bytes."""
    separator, ending = draw(st.sampled_from(",;\t")), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    (mark, encoding), last = draw(st.sampled_from(ENCODINGS)), draw(st.sampled_from(["", ending]))

    def spelt(value):
        quoted = set(value) & set(f'{separator}"\n') or draw(st.booleans())
        return draw(st.sampled_from(["", " "])) + ('"' + value.replace('"', '""') + '"' if quoted else value)

    rows = [[spelt(draw(VALUES)) for _ in COLUMNS] for _ in range(draw(st.integers(1, 4)))]
    records = [["A title"], list(COLUMNS), *rows]
    return records, separator, lambda lines: (mark + ending.join(map(separator.join, lines)) + last).encode(encoding)


@given(files(), st.data(), VALUES)
def test_an_edit_changes_one_cell_and_no_other_byte(file, data, value):
    records, separator, encoded = file
    at, column = data.draw(st.integers(2, len(records) - 1)), data.draw(st.integers(0, 2))
    editor = parse(encoded(records))
    edited = editor.replaced(at, editor.filled(editor.texts[at], {COLUMNS[column]: value}))
    assert edited.table.lines[at][column] == value
    old = records[at][column]
    quoted = '"' in old or set(value) & set(f'{separator}"\n')
    records[at][column] = " " * old.startswith(" ") + ('"' + value.replace('"', '""') + '"' if quoted else value)
    assert edited.contents == encoded(records)


@given(files(), st.data())
def test_removing_and_inserting_undo_each_other(file, data):
    records, _, encoded = file
    at, editor = data.draw(st.integers(2, len(records) - 1)), parse(encoded(records))
    removed = editor.removed(at)
    assert removed.contents == encoded(records[:at] + records[at + 1 :])
    assert removed.inserted(at, editor.texts[at]).contents == encoded(records)


@given(files())
def test_a_new_column_changes_only_the_header(file):
    records, _, encoded = file
    edited = parse(encoded(records)).with_columns(["azimuth", "confirmed"])
    records[1].append("confirmed")
    assert edited.contents == encoded(records)


@settings(max_examples=400)
@given(st.text('a ,"\r\n', max_size=16))
def test_any_text_is_edited_rightly_unless_a_quote_is_left_open(body):
    contents = f"image,azimuth\r\n{body}".encode()
    *_, last = csv.reader(io.StringIO(f"{body}\nend", newline=None), skipinitialspace=True)
    if last != ["end"]:
        with pytest.raises(SvpError, match=r"labels\.csv, line \d+: a quote is not closed"):
            parse(contents)
        return
    editor = parse(contents)
    assert editor.contents == contents
    before = {at: row.cells for at, row in editor.table.rows().items()}
    for at in before:
        rows = editor.replaced(at, editor.filled(editor.texts[at], {"azimuth": "7"})).table.rows()
        assert {at: row.cells for at, row in rows.items()} == before | {at: before[at] | {"azimuth": "7"}}


def test_a_text_of_two_records_is_refused():
    with pytest.raises(SvpError, match="would spoil other rows"):
        parse(b"image\na.jpg\n").replaced(1, "a.jpg\nb.jpg")


def test_a_repeated_header_stays_a_header():
    edited = parse(b"image\na.jpg\nImage\nb.jpg\n").with_columns(["confirmed"])
    assert [row.cells["image"] for row in edited.table.rows().values()] == ["a.jpg", "b.jpg"]
