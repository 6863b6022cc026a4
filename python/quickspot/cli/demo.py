"""`quickspot demo`."""

from pathlib import Path

import click

import quickspot as qs

from .console import showing_progress


@click.command()
@click.option("-o", "--output", default="quickspot-demo", metavar="FOLDER", help="Where to leave the files.")
def demo(output: str) -> None:
    """Train and detect on a street clip that it draws."""
    from ..demo.run import FILES

    with showing_progress() as progress:
        result = qs.run_demo(output, progress=progress)
    print(f"On the frames that training did not see:\n{result}\n")
    paths = {str(Path(output) / name): meaning for name, meaning in FILES.items()}
    for path, meaning in paths.items():
        print(f"{path:{max(map(len, paths))}}  {meaning}")
