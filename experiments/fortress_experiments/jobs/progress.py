"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def progress_bar(title: str | None, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function that counts finished deals. Without a title, nothing is shown."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    hidden = title is None or not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(title or "", total=total, completed=done)
        last_line = time.monotonic()

        def advance(count: int) -> None:
            nonlocal done, last_line
            done += count
            bar.advance(task, count)
            if title and hidden and done < total and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                console.print(f"{title}: {done:,} of {total:,} ({done / total:.0%})", markup=False)
                last_line = time.monotonic()

        yield advance
