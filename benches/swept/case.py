"""What a case of the sweep is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

# A call, or the arguments of a new Python process.
Job = Callable[[], object] | list[str]

# Goals, as multiples of a rival's time.
PEER_GOAL, FLOOR_GOAL, ACF_GOAL, DECODING_GOAL = 1 / 2, 1.5, 1 / 20, 1.3


def command(*arguments: object) -> list[str]:
    return ["-m", "quickspot", *map(str, arguments)]


@dataclass(frozen=True, eq=False)
class Rival:
    """Its time is `times` that of `job`, for a baseline that is stated as a multiple of another. `goal`
    replaces that of any peer or floor."""

    name: str
    job: Job
    times: float = 1
    goal: float | None = None


@dataclass(frozen=True)
class Contest:
    """A `peer` does the same work another way. A `floor` is only the part of it that nothing can avoid.
    `reset` removes what a run of `ours` leaves that would shorten the next."""

    ours: Job
    peer: Rival | None = None
    floor: Rival | None = None
    reset: Callable[[], object] = lambda: None


class Workload(NamedTuple):
    """A realistic job, which is `times` the work that is timed."""

    name: str
    times: float


ONCE = Workload("once", 1)


@dataclass(frozen=True)
class Case:
    title: str
    workload: Workload
    prepare: Callable[[Any], Contest]


CASES: list[Case] = []


def case(
    name: str, variants: Iterable[Any] = ("",), workload: Workload | None = None
) -> Callable[[Callable[..., Contest]], Any]:
    """Enters a function of the inputs and a variant, once for each variant. The `workload` is by default
    the variant's own, if it has one."""

    def enter(prepare: Callable[..., Contest]) -> Callable[..., Contest]:
        for variant in variants:
            title = f"{name}, {variant}".removesuffix(", ")
            own = workload or getattr(variant, "workload", ONCE)
            CASES.append(Case(title, own, partial(lambda each, inputs: prepare(inputs, each), variant)))
        return prepare

    return enter
