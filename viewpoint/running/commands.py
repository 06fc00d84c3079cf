"""What every command line shares."""

import io
import logging
import signal
import sys
import threading
from typing import cast

import click

from viewpoint.errors import SvpError, message_of
from viewpoint.running.terminal import log

# The extras that only some options of a command need, by module.
EXTRAS = {"av": "video", "matplotlib": "evaluation", "platformdirs": "detect"}
NOT_INSTALLED = 69  # the exit status on which `make` installs more


class OneOf(click.Choice):
    """A string enumeration's values, in any letter case."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower()


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, because a progress bar swaps sys.stderr to keep messages above itself.
        print(level + record.getMessage(), file=sys.stderr)


def stop_on_signal(stop: threading.Event) -> None:
    """Ctrl-C or a service manager's SIGTERM then only sets it, so that files are finished. A second one interrupts."""

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.default_int_handler)
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)


def run_command(command: click.Command, extra: str | None = None) -> None:
    """Run a command line, turning what the user can put right into one line and a failing exit status."""
    log.addHandler(_StderrHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(command.main(standalone_mode=False, show_default=True, max_content_width=120))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:  # Ctrl-C
        sys.exit(130)
    except (SvpError, OSError) as error:
        for line in message_of(error).splitlines():
            log.error("%s", line)
        sys.exit(1)
    except ModuleNotFoundError as error:
        if not (extra := EXTRAS.get(str(error.name), extra)):
            raise
        log.error("%s is not installed: in SVP's folder, run pip install '.[%s]'", error.name, extra)
        sys.exit(NOT_INSTALLED)
