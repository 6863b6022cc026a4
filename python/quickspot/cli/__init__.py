"""The command line: a thin layer over the Python calls, and the one place where errors become a line."""

import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

import click

from .. import __version__
from .adapt import adapt
from .compare import compare
from .console import say
from .count import count
from .demo import demo
from .detect import detect
from .evaluate import evaluate
from .inspect import inspect
from .serve import serve
from .track import track
from .train import train

INTERRUPTED = 130
EXAMPLES = """\b
To count what crosses a line in a fixed camera's video:
  quickspot adapt street monday/ -o camera.qs
  quickspot count camera.qs monday/ --preview scene.jpg
  quickspot count camera.qs monday/ --line 200,0,200,576 -o results/

\b
To find your own objects in photos:
  quickspot train labels.json -o part.qs
  quickspot detect part.qs photos/ --draw found/
"""


@click.group(
    commands=[demo, train, adapt, detect, track, count, serve, evaluate, compare, inspect],
    invoke_without_command=True,
    epilog=EXAMPLES,
    context_settings={"show_default": True},
)
@click.version_option(__version__, message="quickspot %(version)s", help="Print the version.")
@click.pass_context
def app(context: click.Context) -> None:
    """Count people and vehicles in a fixed camera's video, or train an object detector in seconds."""
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit code."""
    # The decoders' own complaints would bury the one line that names the file.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    if isinstance(sys.stdout, TextIOWrapper):
        # A printed table is the same bytes as a written one, whatever the system's code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, click would expand %NAME%, $NAME, ~ and wildcards, also in a URL's password.
        code = app(arguments, prog_name="quickspot", standalone_mode=False, windows_expand_args=False)
        return int(code or 0)
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        say(f"error: {error.format_message()} (see --help)")
        return error.exit_code
    except (ValueError, TypeError, OSError, ImportError) as error:
        say(f"error: {error}")
    except MemoryError:
        say("error: out of memory")
    return 1
