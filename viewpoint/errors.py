"""The one exception that commands report without a traceback."""


class SvpError(Exception):
    """Something the user can put right. The message names the file and the cause."""


def cause_of(error: BaseException) -> str:
    """A library's or the system's complaint as one line, without its error number."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]
