"""Times every public feature beside its fastest peer or a stated baseline, and ranks the gaps. Needs Linux.

A gap is quickspot's time over its goal, so above 1 is short of it. The goal is half of the peer's time or, if
that is longer, 1.5 times that of a floor: work that quickspot cannot avoid, such as decoding or a copy.
"""

import compileall
import os
import re
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import quickspot as qs
from common import argument_parser
from quickspot.cli import app
from swept import CASES
from swept.inputs import Inputs
from swept.measuring import Row, measure

# Records and switches, which do no work of their own.
IDLE = {"Comparison", "Evaluation", "Frame", "Inspection", "LabelledImage", "Scoring", "features.Integrals"}
IDLE |= {
    "Count",
    "Counts",
    "Gap",
    "keypoints.Keypoints",
    "__version__",
    "set_thread_count",
    "simd_level",
    "thread_count",
}
HEADER = f"{'':62}{'cores':>5}{'ms':>11}{'MB':>6}{'Ctrl-C':>7}{'gap':>6}  beside"


def untimed() -> list[str]:
    """The public names and commands that no case has in its title."""
    public = {*qs.__all__, *(f"quickspot {name}" for name in app.commands)}
    for module in ("features", "keypoints"):
        public |= {f"{module}.{name}" for name in getattr(qs, module).__all__}
    titles = "\n".join(case.title for case in CASES)
    return sorted(name for name in public - IDLE if not re.search(rf"\b{re.escape(name)}\b", titles))


def line(title: str, row: Row) -> str:
    beside = "; ".join(f"{name} {seconds / row.seconds:.2f}x" for name, seconds in row.rivals.items())
    deaf = "" if row.deaf_seconds is None else f"{row.deaf_seconds:.2f}"
    figures = f"{row.cores:5}{1000 * row.seconds:11.3f}{row.megabytes:6.0f}{deaf:>7}{row.gap:6.2f}"
    return f"{title:62}{figures}  {beside}"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "names", nargs="*", help="time only the cases whose titles match one of these patterns"
    )
    parser.add_argument("--cores", type=lambda text: list(map(int, text.split(","))), default="1,2")
    parser.add_argument("--seconds", type=float, default=0.1, help="how long to repeat each quick case")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the made inputs for the next run")
    parser.add_argument("--list", action="store_true", help="print the titles and stop")
    arguments = parser.parse_intermixed_args()
    cases = [case for case in CASES if any(re.search(name, case.title) for name in arguments.names or [""])]
    if not cases:
        parser.error("no case matches; --list shows them")
    if arguments.list:
        print("\n".join(case.title for case in cases))
        return
    if not 1 <= min(arguments.cores) <= max(arguments.cores) <= (allowed := len(os.sched_getaffinity(0))):
        parser.error(f"--cores must be 1 to {allowed}, the cores that this process may use")

    compileall.compile_dir(qs.__path__[0], quiet=1)  # as installing does
    start, rows = time.perf_counter(), []
    print(f"{qs.simd_level()}. Beside each rival is its time over quickspot's.\n{HEADER}")
    with nullcontext(arguments.inputs) if arguments.inputs else TemporaryDirectory() as folder:
        inputs = Inputs(arguments.data.absolute(), Path(folder).absolute())
        for case in cases:
            contest = case.prepare(inputs)
            for cores in arguments.cores:
                rows.append((case.title, measure(contest, cores, arguments.seconds)))
                print(line(*rows[-1]), flush=True)
    short = sorted((entry for entry in rows if entry[1].gap > 1), key=lambda entry: -entry[1].gap)
    for is_felt, amount in ((True, "more"), (False, "less")):
        own = [
            line(title, row)
            for title, row in short
            if (row.seconds - row.seconds / row.gap > 1e-3) == is_felt
        ]
        heading = f"{len(own)} of {len(rows)} rows are short of their goal by {amount} than 1 ms"
        print("", heading, *[HEADER] * bool(own), *own, sep="\n")
    print(
        f"\nNot timed: {', '.join(untimed()) or 'nothing'}. The run took {time.perf_counter() - start:.0f} s."
    )


if __name__ == "__main__":
    main()
