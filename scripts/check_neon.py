"""Checks that the hot loops of an aarch64 build of the core are NEON code.

    python scripts/check_neon.py target/aarch64-unknown-linux-gnu/release/lib_core.so

The build's line tables lead from each instruction, through all inlining, to its source lines.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from operator import indexOf
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "rust" / "core" / "src"
# These run on every frame and leave vectorising to the compiler, so each innermost loop is checked. Of other
# kernels, each use of `with_simd!` is checked as a whole.
PLAIN_LOOPS = {
    "frame.rs": ("split_colours", "rescale", "convert_band"),
    "yuv.rs": ("convert",),
    "resample.rs": ("sample",),
    "channels/mod.rs": ("sample_cells",),
    "camera/background.rs": ("foreground", "learn_where"),
}
# Its kernel looks up a few corners of each region, which no instruction set does in vectors.
SCALAR_BY_DESIGN = "features/haar.rs"
# Work on two or more lanes. The scalar code of a compiler also moves and zeroes whole registers.
VECTOR = re.compile(r"(?!mov|dup|ld|st)\w+\s+v\d+\.\d+[bhsd]")


def vector_instructions(library: str) -> Counter[tuple[str, int]]:
    """How many there are for each file and line, with those of the functions that the line calls."""
    listing = _run("objdump", "--disassemble", "--no-show-raw-insn", library)
    pairs = re.findall(r"^ *([0-9a-f]+):\s+(.*)", listing, re.MULTILINE)
    addresses = "\n".join(address for address, instruction in pairs if VECTOR.match(instruction))
    places = re.findall(r"rust/core/src/(\S+):(\d+)", _run("addr2line", "-i", "-e", library, text=addresses))
    return Counter((file, int(line)) for file, line in places)


def innermost_loops(file: str, function: str) -> Iterator[range]:
    """The line numbers of each `for` loop that holds no other."""
    lines = (SOURCE / file).read_text().splitlines()

    def block(start: int) -> range:
        indent = re.match(" *", lines[start])[0]
        return range(start + 1, lines.index(indent + "}", start))

    first = next((at for at, line in enumerate(lines) if re.search(rf"\bfn {function}\b", line)), None)
    if first is None:
        sys.exit(f"{file} has no function {function}: update PLAIN_LOOPS")
    loops = [block(at) for at in block(first) if re.match(r" *('\w+: )?for ", lines[at])]
    innermost = (loop for loop in loops if not any(other.start - 1 in loop for other in loops))
    return (range(loop.start, loop.stop + 1) for loop in innermost)


def kernels(file: str) -> Iterator[range]:
    """The line numbers of each use of `with_simd!`."""
    text = (SOURCE / file).read_text().partition("#[cfg(test)]")[0]
    for use in re.finditer(r"with_simd!(?P<open>\()\w+ =>", text):
        depths = accumulate((each == "(") - (each == ")") for each in text[use.start("open") :])
        end = use.start("open") + indexOf(depths, 0)
        yield range(text.count("\n", 0, use.start()) + 1, text.count("\n", 0, end) + 2)


def _run(tool: str, *arguments: str, text: str = "") -> str:
    command = [f"aarch64-linux-gnu-{tool}", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def main() -> None:
    counts = vector_instructions(sys.argv[1])
    files = {str(path.relative_to(SOURCE)) for path in SOURCE.rglob("*.rs")} - {SCALAR_BY_DESIGN}
    parts = [(file, lines) for file in sorted(files) for lines in kernels(file)]
    for file, functions in PLAIN_LOOPS.items():
        parts += [(file, lines) for function in functions for lines in innermost_loops(file, function)]
    scalar = [(file, lines) for file, lines in parts if not any(counts[file, line] for line in lines)]
    print(f"{len(parts) - len(scalar)} of {len(parts)} kernels and loops have NEON instructions")
    for file, lines in scalar:
        print(f"SCALAR  {file}:{lines.start}")
    sys.exit(bool(scalar))


if __name__ == "__main__":
    main()
