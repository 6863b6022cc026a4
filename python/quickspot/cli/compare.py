"""`quickspot compare`."""

from pathlib import Path

import click

import quickspot as qs

from . import options
from .console import executor_at, say, showing_progress


@click.command()
@click.argument("study", metavar="STUDY.toml", help="A study file, or demo.")
@click.option(
    "-o", "--output", required=True, metavar="FOLDER", help="For the results. Give it again to resume."
)
@click.option("--data", metavar="FOLDER", help="Where the study's paths start.")
@options.scheduler
def compare(study: str, output: str, data: str | None, scheduler: str | None) -> None:
    """Train and score a grid of configurations."""
    from ..study.compare import OUTPUTS

    with executor_at(scheduler) as executor, showing_progress() as progress:
        comparison = qs.compare(study, output, data=data, executor=executor, progress=progress)
    print(f"{comparison}\n\nWrote {', '.join(OUTPUTS)} in {Path(output)}")
    for failure in comparison.failures:
        say(f"error: {failure}")
    if comparison.failures:
        raise click.exceptions.Exit(1)
