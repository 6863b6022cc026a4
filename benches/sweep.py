"""Times every public call and command beside a peer or a floor, and ranks them by a user's wait. Needs Linux.

Each row is scaled to a realistic job. Its excess is how much longer that job takes than its goal would allow.
"""

import compileall
import logging
import os
import re
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import quickspot as qs
from common import argument_parser
from quickspot.cli import app
from swept import CASES
from swept.case import Case
from swept.inputs import Inputs
from swept.measuring import Row, cpu_seconds, measure

# Records and switches, which do no work of their own.
IDLE = {"Comparison", "Count", "Counts", "Detections", "Evaluation", "Frame", "Gap", "Inspection"}
IDLE |= {"LabelledImage", "Scoring", "features.Integrals", "keypoints.Keypoints"}
IDLE |= {"__version__", "set_thread_count", "simd_level", "thread_count"}
HEADER = f"{'':72}{'cores':>5}{'ms':>10}{'MB':>6}{'Ctrl-C':>7}{'job':>25}{'wait, s':>9}{'excess':>8}  beside"
# A shorter excess, in seconds, is not ranked.
NOTICED = 3


def untimed() -> list[str]:
    """The public names and commands that no case has in its title."""
    public = {*qs.__all__, *(f"quickspot {name}" for name in app.commands)}
    for module in ("features", "keypoints"):
        public |= {f"{module}.{name}" for name in getattr(qs, module).__all__}
    titles = "\n".join(case.title for case in CASES)
    return sorted(name for name in public - IDLE if not re.search(rf"\b{re.escape(name)}\b", titles))


def excess(case: Case, row: Row) -> float:
    return case.workload.times * max(0, row.seconds - row.goal_seconds)


def line(case: Case, row: Row) -> str:
    beside = "; ".join(f"{name} {seconds / row.seconds:.2f}x" for name, seconds in row.rivals.items())
    deaf = "" if row.deaf_seconds is None else f"{row.deaf_seconds:.2f}"
    timed = f"{row.cores:5}{1000 * row.seconds:10.2f}{row.megabytes:6.0f}{deaf:>7}"
    scaled = f"{case.workload.name:>25}{case.workload.times * row.seconds:9.1f}{excess(case, row):8.1f}"
    return f"{case.title:72}{timed}{scaled}  {beside}"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "names", nargs="*", help="time only the cases whose titles match one of these patterns"
    )
    parser.add_argument("--cores", type=lambda text: list(map(int, text.split(","))), default="1")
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

    logging.disable(logging.WARNING)  # notes on the made video
    compileall.compile_dir(qs.__path__[0], quiet=1)  # as installing does
    start, rows = cpu_seconds(), []
    print(f"{qs.simd_level()}. Beside each rival is its time over quickspot's.\n{HEADER}")
    with nullcontext(arguments.inputs) if arguments.inputs else TemporaryDirectory() as folder:
        inputs = Inputs(arguments.data.absolute(), Path(folder).absolute())
        for case in cases:
            contest = case.prepare(inputs)
            for cores in arguments.cores:
                rows.append((case, measure(contest, cores, arguments.seconds)))
                print(line(*rows[-1]), flush=True)
    short = sorted((each for each in rows if excess(*each) > NOTICED), key=lambda each: -excess(*each))
    print(f"\n{len(short)} of {len(rows)} rows take over {NOTICED} s longer than their goal\n{HEADER}")
    print(*(line(*each) for each in short), sep="\n")
    print(f"\nNot timed: {', '.join(untimed()) or 'nothing'}. CPU time: {cpu_seconds() - start:.0f} s.")


if __name__ == "__main__":
    main()
