"""`quickspot compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import quickspot as qs

from . import options
from .console import executor_at, say, showing_progress


def compare(
    study: Annotated[str, Argument(metavar="STUDY.toml", help="A study file, or demo.")],
    output: Annotated[
        str, Option("-o", "--output", metavar="FOLDER", help="For the results. Give it again to resume.")
    ],
    data: Annotated[str | None, Option(metavar="FOLDER", help="Where the study's paths start.")] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train and score a grid of configurations."""
    from ..study.compare import OUTPUTS

    with executor_at(scheduler) as executor, showing_progress() as progress:
        comparison = qs.compare(study, output, data=data, executor=executor, progress=progress)
    print(f"{comparison}\n\nWrote {', '.join(OUTPUTS)} in {Path(output)}")
    for failure in comparison.failures:
        say(f"error: {failure}")
    if comparison.failures:
        raise Exit(1)
