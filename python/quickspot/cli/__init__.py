"""The command line: a thin layer over the Python calls, and the one place where errors become a line."""

import os
from collections.abc import Sequence

import typer

from .. import __version__
from .adapt import adapt
from .compare import compare
from .console import say
from .count import count
from .demo import demo
from .detect import detect
from .evaluate import evaluate
from .inspect import inspect
from .train import train

# Plain help: formatting it with rich would triple the time that it takes.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (demo, train, adapt, detect, count, evaluate, compare, inspect):
    app.command()(command)


@app.callback(invoke_without_command=True)
def top_level(
    context: typer.Context, version: bool = typer.Option(False, "--version", help="Print the version.")
) -> None:
    """Train an object detector in seconds and run it on photos and video."""
    if version or context.invoked_subcommand is None:
        print(f"quickspot {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit code."""
    # The decoders' own complaints would bury the one line that names the file.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        return int(app(arguments, prog_name="quickspot", standalone_mode=False) or 0)
    except typer.TyperException as error:
        say(f"error: {error.format_message()} (see --help)")
        return error.exit_code
    except (ValueError, TypeError, OSError, ImportError) as error:
        say(f"error: {error}")
    except MemoryError:
        say("error: out of memory")
    return 1
