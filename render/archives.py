"""Zip archives, as model sites deliver them, unpacked within limits."""

import errno
import lzma
import shutil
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


def unpack(archive: Path, folder: Path, wanted: tuple[str, ...]) -> dict[Path, str]:
    """Unpack it if it holds a file with one of these suffixes. An archive inside becomes a folder of the same name.

    Returns why any of them cannot be unpacked, by its folder. Nothing of those is left.
    """
    return _unpack(archive, folder, (*wanted, SUFFIX), _Totals(), depth=1)


def _unpack(archive: Path, folder: Path, wanted: tuple[str, ...], totals: _Totals, depth: int) -> dict[Path, str]:
    try:
        paths = _extract_all(archive, folder, wanted, totals, depth)
    except (SvpError, BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}:
            raise OSError(error.errno, error.strerror, str(folder)) from error
        shutil.rmtree(folder, ignore_errors=True)
        return {folder: f"it cannot be unpacked: {cause_of(error)}"}
    failures: dict[Path, str] = {}
    for path in paths:
        if path.suffix.lower() == SUFFIX and path.is_file() and not path.name.startswith("."):
            inner = path.rename(path.with_name(f".{depth}{SUFFIX}"))
            failures |= _unpack(inner, path, ("",), totals, depth + 1)  # it may hold only textures
            inner.unlink()
    return failures


def _extract_all(archive: Path, folder: Path, wanted: tuple[str, ...], totals: _Totals, depth: int) -> list[Path]:
    with ZipFile(archive) as file:
        if not any(name.lower().endswith(wanted) for name in file.namelist()):
            return []
        members = file.infolist()
        # zipfile never reads more than a member's stated size.
        totals.size += sum(member.file_size for member in members)
        totals.files += len(members)
        if totals.size > MOST_BYTES or totals.files > MOST_FILES or depth > MOST_DEPTH:
            limits = f"{MOST_BYTES >> 30} GB, {MOST_FILES:,} files or {MOST_DEPTH} levels of archives"
            raise SvpError(f"the download holds over {limits}; unpack what you need of it")
        return sorted({_extract(file, member, folder) for member in members})


def _extract(file: ZipFile, member: ZipInfo, folder: Path) -> Path:
    """zipfile keeps every path within the folder, and makes no links."""
    if member.flag_bits & 1:
        raise SvpError("it needs a password; unpack it yourself")
    member.filename = member.filename.replace("\\", "/")  # as some programs on Windows write them
    return Path(file.extract(member, folder))
