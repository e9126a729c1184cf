"""Meshes parts with Gmsh, runs decks, and reads their results."""

import csv
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import meshio
import numpy as np

PAGE = Path(__file__).resolve().parents[2] / "docs/verification.md"
YOUNG, POISSON = 210000.0, 0.3
# E* of two such bodies. All models are in millimetres and newtons.
CONTACT_MODULUS = YOUNG / (2 * (1 - POISSON**2))
STEEL = f"materials.steel = {{ density = 7.85e-9, young = {YOUNG}, poisson = {POISSON} }}\n"


@dataclass
class Surface:
    """The corner nodes of one body in the last frame."""

    start: Any
    fields: dict[str, Any]


@dataclass
class Run:
    history: dict[str, Any]
    bodies: dict[str, Surface]
    dofs: int


@dataclass
class Bench:
    program: str
    folder: Path

    def mesh(self, name: str, geometry: str) -> None:
        """Write NAME.msh, of quadratic tetrahedra."""
        path = self.folder / f"{name}.geo"
        path.write_text(f'SetFactory("OpenCASCADE");\n{geometry}\nMesh.ElementOrder = 2;\n')
        subprocess.run(["gmsh", "-3", path], check=True, capture_output=True)

    def deck(self, name: str, solids: list[str], deck: str) -> Path:
        """Write NAME.toml, with these steel solids."""
        parts = [f'{{ name = "{solid}", material = "steel", mesh.file = "{solid}.msh" }}' for solid in solids]
        path = self.folder / f"{name}.toml"
        path.write_text(f"format = 1\n{STEEL}solid = [{', '.join(parts)}]\n{deck}")
        return path

    def run(self, name: str, solids: list[str], deck: str) -> Run:
        """Run a deck with these steel solids at the default settings. Every step must converge."""
        path, out = self.deck(name, solids, deck), self.folder / name
        subprocess.run([self.program, "run", path, "--out", out, "--force"], check=True)
        with (out / "history.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        frame, bodies = meshio.read(max(out.glob("frames/*solids*.vtu"))), {}
        for index, solid in enumerate(solids):
            corners = np.unique(frame.cells[0].data[frame.cell_data["body"][0].ravel() == index, :4])
            fields = {key: values[corners].squeeze() for key, values in frame.point_data.items()}
            bodies[solid] = Surface(frame.points[corners] - fields["displacement"], fields)
        history = {key: np.array([float(row[key]) for row in rows]) for key in rows[0]}
        return Run(history, bodies, json.loads((out / "summary.json").read_text())["dofs"])


def sizes(formula: str, largest: float) -> str:
    """Return the lines that make a formula of x, y and z the size of the elements."""
    field = f'Field[1] = MathEval;\nField[1].F = "{formula}";\nBackground Field = 1;\n'
    return f"{field}Mesh.MeshSizeExtendFromBoundary = 0;\nMesh.MeshSizeMax = {largest};\n"


def support(body: str, axis: str, at: float, axes: str = "", motion: str = "[0, 0, 0]") -> str:
    """Return a support of the nodes in a plane, named BODY_AXIS_AT. It holds them in that plane by default."""
    low, high = ([at + sign * 1e-6 if other == axis else sign * 1e6 for other in "xyz"] for sign in (-1, 1))
    keys = f'axes = "{axes or axis}"\ndisplacement = {motion}\nregion = {{ min = {low}, max = {high} }}\n'
    return f'[[support]]\nname = "{body}_{axis}_{at}"\nbody = "{body}"\n{keys}'


def probe(first: str, second: str) -> str:
    return f'[[probe]]\nname = "contact"\nbodies = ["{first}", "{second}"]\n'


def calculix_part(name: str, mesh: Any, touching: Any, nodes: int, elements: int) -> list[str]:
    """Return a mesh, numbered on from these counts, with a surface of the faces whose corners are `touching`."""
    at, cells = mesh.points, mesh.cells_dict["tetra10"]
    lines = ["*NODE, NSET=ALL", *(f"{nodes + n + 1}, {x:.12g}, {y:.12g}, {z:.12g}" for n, (x, y, z) in enumerate(at))]
    lines += ["*ELEMENT, TYPE=C3D10, ELSET=ALL"]
    lines += [", ".join(map(str, [elements + n + 1, *(cell + nodes + 1)])) for n, cell in enumerate(cells)]
    lines += [f"*SURFACE, NAME={name}"]
    for side, face in enumerate([[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]):
        lines += [f"{elements + n + 1}, S{side + 1}" for n in np.flatnonzero(touching[cells[:, face]].all(axis=1))]
    return lines


def calculix_contact(slave: str, master: str) -> list[str]:
    """Return the steel, a stiff contact between two surfaces, and the opening of a static step."""
    lines = ["*MATERIAL, NAME=STEEL", "*ELASTIC", f"{YOUNG}, {POISSON}", "*SOLID SECTION, ELSET=ALL, MATERIAL=STEEL"]
    lines += ["*SURFACE INTERACTION, NAME=HARD", "*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR", f"{50 * YOUNG}"]
    lines += ["*CONTACT PAIR, INTERACTION=HARD, TYPE=SURFACE TO SURFACE", f"{slave}, {master}"]
    return [*lines, "*STEP, NLGEOM", "*STATIC"]


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in [headings, *rows]]
    return "".join([lines[0], "|" + "---|" * len(headings) + "\n", *lines[1:]])


def publish(measures: list[Callable[[Bench], tuple[str, bool]]]) -> None:
    """Run each with the program on the command line, and write its table into the page. Fail if it misses a bound."""
    page, missed = PAGE.read_text(), []
    with tempfile.TemporaryDirectory() as folder:
        for measure in measures:
            text, holds = measure(Bench(str(Path(sys.argv[1]).resolve()), Path(folder)))
            print(text)
            mark = f"<!-- {measure.__name__} -->\n"
            page = re.sub(rf"{mark}(\|.*\n)*", mark + text, page)
            missed += [] if holds else [measure.__name__]
    PAGE.write_text(page)
    if missed:
        sys.exit(f"These miss their bounds: {', '.join(missed)}")
