"""The time and memory of a job on a number of cores."""

import ctypes
import gc
import os
import re
import resource
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import quickspot as qs
from common import run_python

from .case import FLOOR_GOAL, PEER_GOAL, Contest, Job

# A job that takes longer is timed once, and any other at least twice.
LONG_SECONDS = 0.3


@dataclass(frozen=True)
class Row:
    """`megabytes` is a process's peak, or what a call adds at its peak. `deaf_seconds` is the longest that
    Ctrl-C would wait in a call."""

    cores: int
    seconds: float
    megabytes: float
    deaf_seconds: float | None
    rivals: dict[str, float]
    goal_seconds: float


def measure(contest: Contest, cores: int, seconds: float) -> Row:
    """The sides take turns, and each one's best time counts."""
    shares = {contest.peer: PEER_GOAL, contest.floor: FLOOR_GOAL}
    rivals = [rival for rival in shares if rival]
    # Or each side would pay for looking through all that the other cases have imported and made.
    gc.freeze()
    with _confined(cores):
        contest.reset()
        first, megabytes, deaf_seconds = _watched(contest.ours, cores)
        jobs = [contest.ours, *(rival.job for rival in rivals)]
        best = [first, *(_seconds(job, cores) for job in jobs[1:])]
        end = time.perf_counter() + seconds
        while quick := [side for side, taken in enumerate(best) if taken < LONG_SECONDS]:
            contest.reset()
            for side in quick:
                # The first calls of a turn refill the caches that the other sides emptied.
                calls = 3 if best[side] < seconds / 10 else 1
                best[side] = min(best[side], *(_seconds(jobs[side], cores) for _ in range(calls)))
            if time.perf_counter() > end:
                break
    times = {rival: rival.times * taken for rival, taken in zip(rivals, best[1:], strict=True)}
    goal = max((rival.goal or shares[rival]) * taken for rival, taken in times.items())
    named = {rival.name: taken for rival, taken in times.items()}
    return Row(cores, best[0], megabytes, deaf_seconds, named, goal)


def _seconds(job: Job, cores: int) -> float:
    """On one core this is CPU time, which other programs disturb less."""
    if isinstance(job, list):
        usage = run_python(job)
        return usage.cpu_seconds if cores == 1 else usage.seconds
    clock = cpu_seconds if cores == 1 else time.perf_counter
    start = clock()
    job()
    return clock() - start


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _watched(job: Job, cores: int) -> tuple[float, float, float | None]:
    if isinstance(job, list):
        usage = run_python(job)
        return usage.cpu_seconds if cores == 1 else usage.seconds, usage.megabytes, None
    # Memory that is free but still held would hide what the job takes.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, heard = _peak_megabytes(), [time.process_time()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        seconds = _seconds(job, cores)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    deaf = max(later - earlier for earlier, later in pairwise([*heard, time.process_time()]))
    return seconds, _peak_megabytes() - before, deaf if cores == 1 else None


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


@contextmanager
def _confined(cores: int) -> Iterator[None]:
    def use(chosen: list[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), chosen)
        qs.set_thread_count(len(chosen))
        cv2.setNumThreads(len(chosen))

    allowed = sorted(os.sched_getaffinity(0))
    use(allowed[-cores:])
    try:
        yield
    finally:
        use(allowed)
