"""Rows of CSV, with users' text written so that no spreadsheet runs it as a formula."""

import csv
import re
from collections.abc import Iterable
from io import StringIO

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", " ")
# A spreadsheet that splits at another separator than the file's, such as ;, starts a cell in mid-name.
INNER_FORMULA = re.compile(r'(?<=[;|\t\r\n])(?=[ "]*[=+@-])')


def csv_row(cells: Iterable[object]) -> str:
    row = StringIO()
    csv.writer(row).writerow(cells)  # with \r\n as its line end, it quotes a cell that holds either
    return row.getvalue()[:-2] + "\n"


def source_cell(source: str) -> str:
    """A spreadsheet would run a name such as =1+1.jpg. With ./ it is text, and still the same path."""
    return "./" * source.startswith(FORMULA_STARTS) + INNER_FORMULA.sub("'", source)


def text_cell(text: str) -> str:
    """Prefix text that a spreadsheet would run as a formula with an apostrophe."""
    return "'" * text.startswith((*FORMULA_STARTS, '"')) + INNER_FORMULA.sub("'", text)
