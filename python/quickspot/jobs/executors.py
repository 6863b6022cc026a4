"""Other processes and machines."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from typing import TypeVar

from ..base.extras import require_packages
from ..base.interrupts import WAIT_SECONDS
from ..base.urls import public_name

CONNECT_SECONDS = 5

T = TypeVar("T")
log = logging.getLogger("quickspot")


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor on the Dask cluster whose scheduler is at `address`, such as tcp://head:8786."""
    require_packages("a scheduler", distributed="dask[distributed]")
    if not address.strip():
        raise ValueError("the scheduler's address is empty; give one such as tcp://head:8786")
    from distributed import Client

    try:
        client = Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise OSError(f"cannot reach a Dask scheduler at {public_name(address)}: {error}") from None
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            log.warning("note: the scheduler has no workers yet; waiting for one")
        # Not pure: Dask would serve an earlier result for a file that has changed since.
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def some_finished(futures: Iterable[Future[T]], waits: bool = True) -> list[Future[T]]:
    """Those that are done, after a wait for the first that is short enough for Ctrl-C."""
    futures = list(futures)
    wait(futures, WAIT_SECONDS if waits else 0, FIRST_COMPLETED)
    # Results come before failures, so that all are kept before a failure ends the job.
    done = (future for future in futures if future.done())
    return sorted(done, key=lambda future: future.cancelled() or future.exception() is not None)


def outcome(future: Future[T]) -> T | OSError:
    """A finished task's result, or why that one task failed. The loss of all workers is raised."""
    try:
        return future.result()
    except (BrokenExecutor, CancelledError) as error:
        raise workers_lost(error) from None
    except Exception as error:
        return OSError(f"its worker failed ({type(error).__name__}: {error})")


def workers_lost(cause: Exception) -> OSError:
    return OSError(f"the workers or their scheduler were lost ({str(cause) or 'the tasks were cancelled'})")


def submit(executor: Executor, task: Callable[[], T]) -> Future[T]:
    try:
        return executor.submit(task)
    except (TypeError, ValueError):
        raise
    except Exception as error:  # Dask's are of no particular class
        raise workers_lost(error) from None
