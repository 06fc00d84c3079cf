"""How commands talk: results go to stdout, everything here to stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from viewpoint.errors import SvpError, message_of

if TYPE_CHECKING:
    import io

Advance = Callable[[int], None]

# The extras that only some options of a command need, by module.
EXTRAS = {"av": "video", "norfair": "video", "matplotlib": "evaluation", "platformdirs": "detect"}
NOT_INSTALLED = 69  # the exit status on which `make` installs more

log = logging.getLogger("svp")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, because a progress bar swaps sys.stderr to keep messages above itself.
        print(level + record.getMessage(), file=sys.stderr)


def run_command(app: Callable[[], object], extra: str | None = None) -> None:
    """Run a command line, turning what the user can put right into one line and exit status 1."""
    log.addHandler(_StderrHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    vars(app)["pretty_exceptions_enable"] = False
    cast("io.TextIOWrapper", sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
        return
    except (KeyboardInterrupt, BrokenPipeError) as error:
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)
    except (SvpError, OSError) as error:
        for line in message_of(error).splitlines():
            log.error("%s", line)
    except ModuleNotFoundError as error:
        if not (extra := EXTRAS.get(str(error.name), extra)):
            raise
        log.error("%s is not installed: in SVP's folder, run pip install '.[%s]'", error.name, extra)
        sys.exit(NOT_INSTALLED)
    sys.exit(1)


def printable(text: str) -> str:
    """Without the control characters that a file's name could steer a terminal with."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


@contextmanager
def progress_bar(title: str, total: int | None, visible: bool = True) -> Iterator[Advance]:
    """Yield a thread-safe function that counts finished items. Their total need not be known."""
    if not (visible and total != 0 and log.isEnabledFor(logging.INFO)):
        yield lambda count: None
        return
    from rich import console, progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress(
        *columns, console=console.Console(stderr=True), redirect_stdout=False, refresh_per_second=2
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda count: bar.advance(task, count)
