"""Messages and progress. They go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ..data.paths import without_secrets

Progress = Callable[[str, int, int], None]


def say(message: str) -> None:
    """Prints `message` as one line, without the secrets of any URL or a file name's control codes."""
    line = " ".join(without_secrets(message).splitlines())
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr, flush=True)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


class Failures:
    """An `on_error` callback that reports each error and lets the work go on."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: Exception) -> None:
        self.count += 1
        say(f"error: {error}")


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A `progress(step, done, total)` callback: a bar on a terminal, and elsewhere a line for each step."""
    with progress_bar() if sys.stderr.isatty() else _progress_lines() as progress:
        yield progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A total of 0 means that it is unknown."""
    from rich import progress as bars
    from rich.console import Console

    step_column = bars.TextColumn("{task.description}", markup=False)
    columns = step_column, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total or None
        )


@contextmanager
def _progress_lines() -> Iterator[Progress]:
    current = None

    def progress(step: str, done: int, total: int) -> None:
        nonlocal current
        if step != current:
            current = step
            say(f"{step}...")

    yield progress
