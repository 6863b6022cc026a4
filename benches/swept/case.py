"""What a case of the sweep is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

# A call, or the arguments of a new Python process.
Job = Callable[[], object] | list[str]


@dataclass(frozen=True, eq=False)
class Rival:
    """Its time is `times` that of `job`, for a baseline that is stated as a multiple of another."""

    name: str
    job: Job
    times: float = 1


@dataclass(frozen=True)
class Contest:
    """A `peer` does the same work another way. A `floor` is only the part of it that nothing can avoid.
    `reset` removes what a run of `ours` leaves that would shorten the next."""

    ours: Job
    peer: Rival | None = None
    floor: Rival | None = None
    reset: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Case:
    title: str
    prepare: Callable[[Any], Contest]


CASES: list[Case] = []


def case(name: str, variants: Iterable[Any] = ("",)) -> Callable[[Callable[..., Contest]], Any]:
    """Enters a function of the inputs and a variant, once for each variant."""

    def enter(prepare: Callable[..., Contest]) -> Callable[..., Contest]:
        for variant in variants:
            title = f"{name}, {variant}".removesuffix(", ")
            CASES.append(Case(title, partial(lambda own, inputs: prepare(inputs, own), variant)))
        return prepare

    return enter
