"""The one exception that commands report without a traceback."""

from collections.abc import Callable
from typing import Any


class SvpError(Exception):
    """Something the user can put right. The message names the file and the cause."""


def attempt[Result](work: Callable[..., Result], *arguments: Any) -> Result | SvpError:
    """The result or the error, so that one bad item does not end a batch."""
    try:
        return work(*arguments)
    except SvpError as error:
        return error


def cause_of(error: BaseException) -> str:
    """A library's or the system's complaint as one line, without its error number."""
    if isinstance(error, KeyError):
        return f"{error} is missing"
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]


def message_of(error: SvpError | OSError) -> str:
    """What to tell the user."""
    if isinstance(error, SvpError):
        return str(error)
    return f"{error.filename}: " * bool(error.filename) + cause_of(error)
