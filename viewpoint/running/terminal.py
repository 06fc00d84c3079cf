"""How commands talk: results go to stdout, everything here to stderr."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]

log = logging.getLogger("svp")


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
