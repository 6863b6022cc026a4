"""`quickspot demo`."""

from pathlib import Path

import click

import quickspot as qs

from .console import showing_progress


@click.command()
@click.option("-o", "--output", default="quickspot-demo", metavar="FOLDER", help="Where to leave the files.")
def demo(output: str) -> None:
    """Try it all on a drawn street, with no files of your own."""
    from ..demo.run import FILES
    from ..demo.survey import counts_and_truth

    with showing_progress() as progress:
        result = qs.run_demo(output, progress=progress)
    print(f"Trained from labels, on the frames that training did not see:\n{result}\n")
    print(f"Counted with no labels:\n{counts_and_truth(Path(output))}\n")
    paths = {str(Path(output) / name): meaning for name, meaning in FILES.items()}
    for path, meaning in paths.items():
        print(f"{path:{max(map(len, paths))}}  {meaning}")
