"""Messages and progress. They go to standard error, which leaves standard output to results."""

import gc
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from ..base.progress import Progress
from ..base.text import gc_paused, printable
from ..base.urls import without_secrets

if TYPE_CHECKING:
    from concurrent.futures import Executor


# Seconds before a job's progress shows. Off a terminal, the wait between lines then doubles up to a limit.
BAR_AFTER, FIRST_LINE_AFTER, MAX_LINE_INTERVAL = 0.7, 2.0, 60.0


def say(message: str) -> None:
    """Prints `message` as one line, without the secrets of any URL or a file name's control codes."""
    print(_one_line(message), file=sys.stderr, flush=True)


def _one_line(message: str) -> str:
    return printable(" ".join(without_secrets(message).splitlines()))


@contextmanager
def loading() -> Iterator[None]:
    """For a command's imports. Their objects last as long as the process, so the garbage collector is
    kept from scanning them, now, later and at the exit."""
    with gc_paused():
        yield
        gc.freeze()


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

    def exit_if_any(self) -> None:
        if self.count:
            raise click.exceptions.Exit(1)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A `progress(step, done, total)` callback: a bar on a terminal, and elsewhere a line for each step."""
    with progress_bar() if sys.stderr.isatty() else _progress_lines() as progress:
        yield progress


@contextmanager
def running_job(
    scheduler: str | None, failures: Failures, prints_as_it_goes: bool
) -> Iterator[dict[str, Any]]:
    """The `executor`, `progress` and `on_error` arguments of a long job."""
    has_terminal = not (prints_as_it_goes and sys.stdout.isatty())
    with executor_at(scheduler) as executor, showing_job(has_terminal) as progress:
        yield {"executor": executor, "progress": progress, "on_error": failures}


@contextmanager
def showing_job(has_terminal: bool) -> Iterator[Progress]:
    """A progress callback that shows the share done and the time left.

    `has_terminal` says that no results are printed to the terminal, where a bar would garble them.
    """
    is_bar, began = has_terminal and sys.stderr.isatty(), time.monotonic()
    wait = BAR_AFTER if is_bar else FIRST_LINE_AFTER
    due, bar = began + wait, None
    is_shown = is_bar or not sys.stderr.isatty()

    def progress(step: str, done: int, total: int) -> None:
        nonlocal wait, due, bar
        if (now := time.monotonic()) < due or not is_shown:
            return
        text = f"{step}: {share_and_time_left(done, total, now - began)}" if total else step
        if is_bar:
            bar = bar or stack.enter_context(progress_bar(with_numbers=False))
            bar(_one_line(text), done, total)
        elif done < total:
            say(text)
        wait = 0.1 if is_bar else min(2 * wait, MAX_LINE_INTERVAL)
        due = now + wait

    with ExitStack() as stack:
        yield progress


def share_and_time_left(done: int, total: int, seconds: float) -> str:
    """Describe progress, after `seconds` of work.

    >>> share_and_time_left(1, 4, 10), share_and_time_left(1, 4, 100), share_and_time_left(1, 4, 1500)
    ('25%, about 30 s left', '25%, about 5 min left', '25%, about 1 h 15 min left')
    """
    if not done:
        return "0%"
    left = max(1, round(seconds * (total - done) / done))
    hours, minutes = divmod(round(left / 60), 60)
    text = f"{left} s" if left < 100 else f"{hours} h {minutes} min" if hours else f"{minutes} min"
    return f"{100 * done // total}%, about {text} left"


@contextmanager
def executor_at(scheduler: str | None) -> Iterator["Executor | None"]:
    if scheduler is None:
        yield None
        return
    import logging

    from ..jobs.executors import dask_executor

    # Its tracebacks would bury the one line that says that the scheduler was lost.
    logging.getLogger("distributed.client").disabled = True
    with dask_executor(scheduler) as executor:
        yield executor


@contextmanager
def progress_bar(with_numbers: bool = True) -> Iterator[Progress]:
    """A progress callback that draws a bar. A total of 0 means that it is unknown."""
    from rich import progress as bars
    from rich.console import Console

    step_column = bars.TextColumn("{task.description}", markup=False)
    numbers = [bars.MofNCompleteColumn()] if with_numbers else []
    columns = step_column, bars.BarColumn(), *numbers, bars.TimeElapsedColumn()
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
