"""Measures the tables of docs/performance.md, and writes each between its two marks there. `run` starts it."""

import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chrono
import numpy as np
from scipy import io, sparse
from scipy.sparse.linalg import splu

PAGE, TOOLS = Path("docs/performance.md"), Path("target/peers")
PROGRAM = "target/release/flexcone"
TOLERANCE, SICONOS_SECONDS = 1e-8, 5
BARS = ["time.step=0.01", "time.end=0.4"]
BARS_TUNING = chrono.Tuning("ADMM", 60, envelope=0.011, margin=0.006)
RACES = [
    ("benches/decks/bars-stiff.toml", BARS, BARS_TUNING),
    ("benches/decks/bars-soft.toml", BARS, BARS_TUNING),
    ("inputs/wrecking-ball.toml", ["time.theta=1"], chrono.Tuning("BB", 400, envelope=0.25)),
    ("benches/decks/fill.toml", [], chrono.Tuning("PSOR", 100, envelope=0.05)),
]


def output(*command: Any, **options: Any) -> str:
    return str(subprocess.check_output([str(word) for word in command], text=True, **options))


def table(heading: list[str], rows: list[list[Any]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [heading, *rows]]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def bench(*arguments: Any) -> str:
    return output("cargo", "bench", "--quiet", "--bench", arguments[0], "--", *arguments[1:]).strip()


def run(deck: str, overrides: list[str]) -> tuple[Path, dict[str, Any]]:
    folder = TOOLS / "results" / Path(deck).stem
    output(PROGRAM, "run", deck, "--threads=1", "--force", f"--out={folder}", *(f"--set={own}" for own in overrides))
    return folder, json.loads((folder / "summary.json").read_text())


def races() -> str:
    rows = []
    for deck, overrides, tuning in RACES:
        given = tomllib.loads(Path(deck).read_text())
        given["time"] |= tomllib.loads("\n".join(overrides)).get("time", {})
        (whole, solving), ours = chrono.seconds(given, tuning), run(deck, overrides)[1]
        seconds, overlap = ours["stepping_seconds"], ours["largest_penetration"]
        ratios = f"**{whole / seconds:.1f}**", f"{solving / ours['seconds']['solver']:.1f}"
        rows.append([f"`{deck}`", f"{seconds:.2f}", f"{whole:.1f}", *ratios, f"{overlap:.1e}", ours["status"]])
    return table(["Deck", "flexcone (s)", "Chrono (s)", "Ratio", "Solvers alone", "Our overlap (m)", "Status"], rows)


def export(deck: str, step: int) -> tuple[Path, list[Any]]:
    """A step's FCLIB file, and its M, H, w and mu."""
    end = step * (0.01 if "bars" in deck else tomllib.loads(Path(deck).read_text())["time"]["step"])
    overrides = [f"time.step={end / step}", f"time.end={end}", f"export.steps=[{step}]", "export.matrix_market=true"]
    stem = run(deck, overrides)[0] / f"problems/step-{step:06}"
    parts = [sparse.csc_matrix(io.mmread(f"{stem}-{name}.mtx", spmatrix=False)) for name in ("M", "H", "w", "mu")]
    return stem.with_suffix(".hdf5"), parts[:2] + [part.toarray().ravel() for part in parts[2:]]


def error(delassus: Any, q: Any, friction: Any, r: Any) -> float:
    """FCLIB's: |r − Π(r − û)| / |q|."""
    u = (delassus @ r + q).reshape(-1, 3)
    trial = r.reshape(-1, 3) - u
    normal, across = trial[:, 0] - friction * np.hypot(*u.T[1:]), np.hypot(*trial.T[1:])
    normal = np.maximum(0, np.maximum(normal, (normal + friction * across) / (1 + friction**2)))
    share = np.minimum(1, friction * normal / np.maximum(across, 1e-300))
    return float(
        np.linalg.norm(r - np.column_stack([normal, trial[:, 1:] * share[:, None]]).ravel()) / np.linalg.norm(q)
    )


def siconos_seconds(method: str, delassus: Any, q: Any, friction: Any) -> float:
    """Infinite if it fails. Siconos divides its residual by more than |q|, so it may have to be asked for less."""
    problem, result = TOOLS / "problem.bin", TOOLS / "result.bin"
    entries = np.column_stack([delassus.row, delassus.col, delassus.data])
    np.concatenate([[len(friction), len(entries)], friction, q, entries.ravel()]).tofile(problem)
    for asked in TOLERANCE * 0.1 ** np.arange(7):
        command = ["./siconos", method, str(asked), str(SICONOS_SECONDS), problem.name, result.name]
        if subprocess.run(command, cwd=TOOLS, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode:
            break
        found = np.fromfile(result)
        if error(delassus, q, friction, found[1:]) <= TOLERANCE:
            return float(found[0])
    return np.inf


def siconos() -> str:
    rows = []
    for name, step in [("box-stack", 40), ("wall", 20), ("groove", 64), ("steel-stack", 12)]:
        file, (mass, jacobian, q, friction) = export(f"benches/decks/{name}.toml", step)
        delassus = sparse.coo_matrix(jacobian.T @ splu(mass).solve(jacobian.toarray()))
        ours = json.loads(output(PROGRAM, "solve", file, "--threads=1", "--json"))["seconds"]
        best, method = min(
            (siconos_seconds(own, delassus, q, friction), own) for own in ("NSGS", "PROX", "NSN-AC", "ADMM")
        )
        theirs = f"{best:.4f} ({method})" if np.isfinite(best) else f"None within {SICONOS_SECONDS}"
        rows.append([f"`{name}`, step {step}", len(friction), f"{ours:.4f}", theirs])
    return table(["Deck in `benches/decks`", "Contacts", "`auto` (s)", "Siconos's best (s)"], rows)


def kernels() -> str:
    (mass, jacobian, *_), path = export("benches/decks/bars-soft.toml", 28)[1], TOOLS / "bars.mtx"
    matrix = mass + jacobian @ jacobian.T
    io.mmwrite(path, (matrix + matrix.T) / 2, symmetry="general")
    limits, ours = bench("kernels", path).split("\n\n")
    with path.open() as file:
        rows = [["flexcone", *ours.split()], ["CHOLMOD", *output(TOOLS / "cholmod", stdin=file).split()]]
    return table(["Milliseconds", "Ordering", "Factorization", "Back-solve"], rows) + "\n\n" + limits


TABLES: dict[str, Callable[[], str]] = {
    "races": races,
    "siconos": siconos,
    "kernels": kernels,
    "phases": lambda: bench("bars", "phases"),
    "threads": lambda: bench("bars", "threads"),
    "pile": lambda: bench("bars", "pile"),
    "endurance": lambda: bench("bars", "endurance"),
    "large": lambda: bench("large"),
}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(TABLES):
        sys.exit(f"there is no table {', '.join(unknown)}; choose from {', '.join(TABLES)}")
    for name in sys.argv[1:] or TABLES:
        measured = TABLES[name]()
        print(measured, flush=True)
        before, _, after = re.split(f"(?s)(?<=<!-- {name} -->\n)(.*?)(?=<!-- end -->)", PAGE.read_text(), maxsplit=1)
        PAGE.write_text(f"{before}\n{measured}\n\n{after}")


if __name__ == "__main__":
    main()
