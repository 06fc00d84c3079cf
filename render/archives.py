"""Zip archives, as model sites deliver them, unpacked within limits."""

import errno
import lzma
import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from viewpoint.errors import SvpError, cause_of

SUFFIX = ".zip"
# For an archive and all those inside it.
MOST_BYTES, MOST_FILES, MOST_DEPTH = 4 << 30, 50_000, 3


@dataclass
class _Totals:
    size: int = 0
    files: int = 0


def unpack(archive: Path, folder: Path, wanted: tuple[str, ...]) -> None:
    """Unpack it if it holds a file with one of these suffixes. An archive inside becomes a folder of the same name."""
    try:
        with ZipFile(archive) as file:
            names = file.namelist()
        if any(name.lower().endswith((*wanted, SUFFIX)) for name in names):
            _unpack(archive, folder, _Totals(), depth=1)
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}:
            raise OSError(error.errno, error.strerror, str(folder)) from error
        raise SvpError(f"it cannot be unpacked: {cause_of(error)}") from error


def _unpack(archive: Path, folder: Path, totals: _Totals, depth: int) -> None:
    with ZipFile(archive) as file:
        members = file.infolist()
        # zipfile never reads more than a member's stated size.
        totals.size += sum(member.file_size for member in members)
        totals.files += len(members)
        if totals.size > MOST_BYTES or totals.files > MOST_FILES or depth > MOST_DEPTH:
            limits = f"{MOST_BYTES >> 30} GB, {MOST_FILES:,} files or {MOST_DEPTH} levels of archives"
            raise SvpError(f"it holds over {limits}; unpack what you need of it")
        paths = {_extract(file, member, folder) for member in members}
    for path in paths:
        if path.suffix.lower() == SUFFIX and path.is_file() and not path.name.startswith("."):
            inner = path.rename(path.with_name(f".{path.name}"))
            _unpack(inner, path, totals, depth + 1)
            inner.unlink()


def _extract(file: ZipFile, member: ZipInfo, folder: Path) -> Path:
    """zipfile keeps every path within the folder, and makes no links."""
    if member.flag_bits & 1:
        raise SvpError("it needs a password; unpack it yourself")
    member.filename = member.filename.replace("\\", "/")  # as some programs on Windows write them
    return Path(file.extract(member, folder))
