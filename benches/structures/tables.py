"""Measure the tables on beams, shells and linkages in docs/verification.md, and write them into that page.

Usage: tables.py PROGRAM [TABLE...]. It needs NumPy and Exudyn, and fails if a figure misses its bound.
"""

import re
import sys
import tempfile
from pathlib import Path

from beams import beams
from linkages import linkages
from runs import Program
from shells import shells
from speed import beside_exudyn, many_elements

PAGE = Path(__file__).resolve().parents[2] / "docs/verification.md"


def main() -> None:
    program, missed = str(Path(sys.argv[1]).resolve()), []
    for measure in (beams, shells, beside_exudyn, many_elements, linkages):
        if sys.argv[2:] and measure.__name__ not in sys.argv[2:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            headings, rows, holds = measure(Program(program, Path(folder)))
        lines = [f"| {' | '.join(row)} |\n" for row in [headings, *rows]]
        text, mark = (
            "".join([lines[0], "|" + "---|" * len(headings) + "\n", *lines[1:]]),
            f"<!-- {measure.__name__} -->\n",
        )
        print(text)
        PAGE.write_text(re.sub(rf"{mark}(\|.*\n)*", mark + text, PAGE.read_text()))
        missed += [] if holds else [measure.__name__]
    if missed:
        sys.exit(f"These miss their bounds: {', '.join(missed)}")


if __name__ == "__main__":
    main()
