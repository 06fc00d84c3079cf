"""Changes to one record of a CSV file that leave every other byte as it is."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.table import Table, decode

PHYSICAL_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
OPEN_QUOTE = re.compile(r' *"(?:[^"]|"")*+')


@dataclass(frozen=True)
class TableEditor:
    """A change gives a new editor. It raises SvpError if any other record would then be read differently."""

    table: Table
    required: Sequence[str]
    mark: bytes  # the byte-order mark, if there is one
    encoding: str
    texts: list[str]  # each of the table's lines as it is spelt
    endings: list[str]  # and what follows it

    @classmethod
    def parse(cls, path: Path, contents: bytes, required: Sequence[str]) -> "TableEditor":
        text = decode(path, contents)
        table = Table.parse(path, text, required)
        encoding = json.detect_encoding(contents).removesuffix("-sig")
        if encoding in {"utf-16", "utf-32"}:
            encoding += "-le" if contents[0] == 0xFF else "-be"
        mark = contents.removesuffix(text.encode(encoding))
        physical = iter(PHYSICAL_LINE.findall(text))
        records = ["".join(islice(physical, 1 + "".join(cells).count("\n"))) for cells in table.lines]
        texts = [record.removesuffix("\n").removesuffix("\r") for record in records]
        endings = [record[len(spelt) :] for record, spelt in zip(records, texts, strict=True)]
        editor = cls(table, required, mark, encoding, texts, endings)
        # Such a cell has swallowed all the rows after it, and would swallow any that were added.
        if OPEN_QUOTE.fullmatch(editor._split(texts[-1])[-1]):
            line = 1 + len(PHYSICAL_LINE.findall("".join(records[:-1])))
            raise SvpError(f"{path}, line {line}: a quote is not closed")
        return editor

    @property
    def contents(self) -> bytes:
        return self.mark + "".join(map(str.__add__, self.texts, self.endings)).encode(self.encoding)

    def filled(self, text: str, cells: Mapping[str, str]) -> str:
        """A record's text with new values in some columns. An empty text gives a new record."""
        header = self.table.header
        spelt = self._split(text) if text else [""] * len(header)
        for name, value in cells.items():
            column = header.index(name)
            spelt += [""] * (column + 1 - len(spelt))
            spelt[column] = self._respelt(spelt[column], value)
        return self.table.separator.join(spelt)

    def with_columns(self, names: Iterable[str]) -> "TableEditor":
        """Those that are missing go at the end of the header, clear of any stray cells in the rows."""
        table = self.table
        if not (added := [name for name in names if name not in table.header]):
            return self
        strays = {at: row for at, row in table.rows().items() if row.overflows}
        # A comma too many may have split a number. A wider header would hide that, and the row would be misread.
        if strays and table.separator == ",":
            place = next(iter(strays.values())).place
            raise SvpError(f"{place}: there are more cells than columns; mend that, so that {added[0]} can be added")
        gap = max((len(table.lines[at]) - len(table.header) for at in strays), default=0)
        ending = table.separator.join(["", *[""] * gap, *added])
        headers = [at for at, cells in enumerate(table.lines) if table.is_header(cells)]
        texts = [text + ending if at in headers else text for at, text in enumerate(self.texts)]
        return self._checked(texts, self.endings, headers, headers)

    def replaced(self, at: int, text: str) -> "TableEditor":
        return self._checked([*self.texts[:at], text, *self.texts[at + 1 :]], self.endings, [at], [at])

    def inserted(self, at: int, text: str) -> "TableEditor":
        endings = self.endings.copy()
        # A file that ends without a line ending goes on doing so.
        place = at - 1 if at == len(endings) and not endings[-1] else at
        endings.insert(place, endings[0] or "\n")
        return self._checked([*self.texts[:at], text, *self.texts[at:]], endings, [], [at])

    def removed(self, at: int) -> "TableEditor":
        endings = self.endings.copy()
        del endings[at - 1 if not endings[at] and self.texts[at - 1] else at]
        return self._checked(self.texts[:at] + self.texts[at + 1 :], endings, [at], [])

    def _checked(self, texts: list[str], endings: list[str], old: list[int], new: list[int]) -> "TableEditor":
        """The file as it is read again, in which only the records at `old` may have given way to those at `new`."""
        path = self.table.path
        edited = self.parse(path, replace(self, texts=texts, endings=endings).contents, self.required)
        if edited._others(new) != self._others(old) or any(edited.texts[at : at + 1] != [texts[at]] for at in new):
            raise SvpError(f"{path}: this change would spoil other rows")
        return edited

    def _others(self, numbers: list[int]) -> list[list[str]]:
        return [cells for at, cells in enumerate(self.table.lines) if cells and at not in numbers]

    def _split(self, text: str) -> list[str]:
        """Into cells as the csv module does, but with their quotes and spaces."""
        separator = re.escape(self.table.separator)
        return re.findall(rf'( *(?:"(?:[^"]|"")*+"?)?[^{separator}]*){separator}?', text + self.table.separator)[:-1]

    def _respelt(self, old: str, value: str) -> str:
        """With the old cell's padding, and its quotes if it had any."""
        before, spelt = old[: len(old) - len(old.lstrip(" "))], old.strip(" ")
        after = old[len(before) + len(spelt) :]
        if spelt.startswith('"') or set(value) & set(f'{self.table.separator}"\r\n'):
            value = '"' + value.replace('"', '""') + '"'
        return before + value + after
