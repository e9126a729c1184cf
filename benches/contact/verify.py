"""Measure the tables on contact in docs/verification.md, and write them into that page.

Usage: verify.py PROGRAM. It needs `gmsh`, `ccx` and meshio, and fails if a figure misses its bound.
"""

import re
import sys
import tempfile
from pathlib import Path

from classics import convergence, partial_slip, sphere
from common import Bench
from lug import pin_in_lug

PAGE = Path(__file__).resolve().parents[2] / "docs/verification.md"


def main() -> None:
    page, missed = PAGE.read_text(), []
    with tempfile.TemporaryDirectory() as folder:
        for measure in (sphere, partial_slip, convergence, pin_in_lug):
            text, holds = measure(Bench(sys.argv[1], Path(folder)))
            print(text)
            mark = f"<!-- {measure.__name__} -->\n"
            page = re.sub(rf"{mark}(\|.*\n)*", mark + text, page)
            missed += [] if holds else [measure.__name__]
    PAGE.write_text(page)
    if missed:
        sys.exit(f"These miss their bounds: {', '.join(missed)}")


if __name__ == "__main__":
    main()
