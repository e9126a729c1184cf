"""Static, modal and buckling stages beside CalculiX on the same meshes, and NAFEMS LE10 against its target.

Usage: stages.py PROGRAM. It writes two tables of docs/verification.md, and needs what verify.py does.
"""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from typing import Any

import lug
import meshio
import numpy as np
from common import POISSON, YOUNG, Bench, calculix_contact, calculix_part, probe, publish, sizes, support, table

DENSITY, MODES, THRUST = 7.85e-9, 10, 1000.0
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


@dataclass
class Outcome:
    values: Any
    seconds: float
    megabytes: float


def cost(bench: Bench, *command: str) -> tuple[float, float]:
    """Return the processor time and the peak memory of a command on one thread."""
    process = subprocess.Popen(command, cwd=bench.folder, env=os.environ | ONE_THREAD, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def ours(bench: Bench, solids: list[str], deck: str, key: str) -> Outcome:
    """Return a list of the summary, or else the last value of a column of the history."""
    spent = cost(bench, bench.program, "run", str(bench.deck("own", solids, deck)), "--out", "own", "--force")
    summary = json.loads((bench.folder / "own/summary.json").read_text())
    header, *_, last = (line.split(",") for line in (bench.folder / "own/history.csv").read_text().splitlines())
    return Outcome(np.array(summary.get(key) or [float(last[header.index(key)])]), *spent)


def theirs(bench: Bench, deck: str, heading: str, column: int, count: int) -> Outcome:
    """Return one column of the first rows of numbers under the last such heading of the .dat file."""
    (bench.folder / "peer.inp").write_text(deck)
    spent = cost(bench, "ccx", "peer")
    lines = (bench.folder / "peer.dat").read_text().rsplit(heading, 1)[1].splitlines()[1:]
    rows = [line.split() for line in lines if re.match(r"\s+-?\d", line)]
    return Outcome(np.array([float(row[column]) for row in rows[:count]]), *spent)


def strut(bench: Bench) -> str:
    """Mesh a channel with three holes in its web, and return it as CalculiX's deck up to its step."""
    geometry = "Box(1) = {0, 0, 0, 400, 60, 25};\nBox(2) = {0, 3, 3, 400, 53, 25};\n"
    geometry += "".join(f"Cylinder({3 + n}) = {{{90 + 110 * n}, 30, -1, 0, 0, 5, 14}};\n" for n in range(3))
    bench.mesh("strut", geometry + "BooleanDifference{Volume{1}; Delete;}{Volume{2:5}; Delete;}\n" + sizes("7", 7))
    mesh = meshio.read(bench.folder / "strut.msh", "gmsh")
    at, cells = mesh.points, mesh.cells_dict["tetra10"]
    lines = ["*NODE, NSET=ALL", *(f"{n + 1}, {x:.12g}, {y:.12g}, {z:.12g}" for n, (x, y, z) in enumerate(at))]
    lines += ["*ELEMENT, TYPE=C3D10, ELSET=ALL", *(", ".join(map(str, [n + 1, *(c + 1)])) for n, c in enumerate(cells))]
    lines += ["*MATERIAL, NAME=STEEL", "*ELASTIC", f"{YOUNG}, {POISSON}", "*DENSITY", f"{DENSITY}"]
    lines += ["*SOLID SECTION, ELSET=ALL, MATERIAL=STEEL", "*BOUNDARY"]
    lines += [f"{n + 1}, 1, 3" for n in np.flatnonzero(at[:, 0] < 1e-6)]
    # A force that is even over the free end gives a third of each face's share to each of its midside nodes.
    faces = [face for face in mesh.cells_dict["triangle6"] if (at[face, 0] > 400 - 1e-6).all()]
    shares = np.zeros(len(at))
    for face in faces:
        shares[face[3:]] += np.linalg.norm(np.cross(*(at[face[1:3]] - at[face[0]])))
    loads = [f"{n + 1}, 1, {-THRUST * shares[n] / shares.sum():.9g}" for n in np.flatnonzero(shares)]
    return "\n".join([*lines, "*STEP", "{procedure}", "*CLOAD", *loads, "*NODE FILE", "U", "*END STEP", ""])


def blocks(bench: Bench) -> tuple[Outcome, Outcome]:
    """Press a block on a wider one."""
    lines, nodes, elements, squeeze = [], 0, 0, -0.05
    for name, box, size, end in (
        ("lower", "0, 0, -50, 100, 100, 50", 10, -50),
        ("upper", "10, 10, 0, 80, 80, 50", 9, 50),
    ):
        bench.mesh(name, f"Box(1) = {{{box}}};\n" + sizes(str(size), size))
        mesh = meshio.read(bench.folder / f"{name}.msh", "gmsh")
        touching, held = (np.abs(mesh.points[:, 2] - height) < 1e-6 for height in (0, end))
        lines += calculix_part(name, mesh, touching, nodes, elements)
        lines += [f"*NSET, NSET={name}_end", *(str(nodes + n + 1) for n in np.flatnonzero(held))]
        nodes, elements = nodes + len(mesh.points), elements + len(mesh.cells_dict["tetra10"])
    lines += [*calculix_contact("upper", "lower"), "*BOUNDARY", "lower_end, 1, 3", "upper_end, 1, 2"]
    lines += [f"upper_end, 3, 3, {squeeze}", "*NODE PRINT, NSET=upper_end, TOTALS=ONLY", "RF", "*EL FILE", "S"]
    deck = 'stage = [{ type = "static", end = 1 }]\n' + probe("upper", "lower") + support("lower", "z", -50, "xyz")
    deck += support("upper", "z", 50, "xyz", f"[0, 0, {squeeze}]")
    peer = theirs(bench, "\n".join([*lines, "*END STEP", ""]), "total force", 2, 1)
    return ours(bench, ["lower", "upper"], deck, "contact.fz"), peer


def beside_calculix(bench: Bench) -> tuple[str, bool]:
    lug.meshes(bench)
    pulled = ours(bench, ["lug", "pin"], lug.DECK, "contact.fx")
    found = [("Pin in a lug: force (N)", pulled, theirs(bench, lug.calculix_deck(bench)[0], "total force", 0, 1))]
    found += [("Two blocks: force (N)", *blocks(bench))]
    peer, wall = strut(bench), support("strut", "x", 0, "xyz")
    ringing = ours(bench, ["strut"], f'stage = [{{ type = "modal", modes = {MODES} }}]\n{wall}', "frequencies")
    unloaded = re.sub(r"\*CLOAD[^*]*", "", peer).format(procedure=f"*FREQUENCY\n{MODES}")
    name = f"Channel: {MODES} frequencies (Hz)"
    found += [(name, ringing, theirs(bench, unloaded, "E I G E N V A L U E   O U T P U T", 3, MODES))]
    load = f'load = [{{ body = "strut", force = [{-THRUST}, 0, 0], region.min = [399.99, -1, -1], '
    load += "region.max = [401, 99, 99] }]\n"
    stages = 'stage = [{ type = "static", end = 1 }, { type = "buckling", modes = 4 }]\n'
    # CalculiX finds the factors that are nearest to one, to the accuracy that it is given.
    buckled = theirs(bench, peer.format(procedure="*BUCKLE\n4, 1e-6"), "B U C K L I N G   F A C T O R", 1, 4)
    found += [("Channel: 4 load factors", ours(bench, ["strut"], stages + load + wall, "load_factors"), buckled)]
    worst = [np.abs(own.values / other.values - 1).max() for _, own, other in found]
    rows = [
        [name, *(f"{one.values[0]:.5g}" for one in both), f"{100 * miss:.3f}%"]
        + [f"{one.seconds:.1f} s, {one.megabytes:.0f} MB" for one in both]
        for (name, *both), miss in zip(found, worst, strict=True)
    ]
    headings = ["Model", "First value", "CalculiX's", "Worst difference", "flexcone", "CalculiX"]
    return table(headings, rows), max(worst) < 0.01


def thick_plate(bench: Bench) -> tuple[str, bool]:
    """A quarter of the plate of LE10, in two layers so that nodes lie on the middle of its rim."""
    geometry = (
        "Disk(1) = {0, 0, 0, 3250, 2750};\nDisk(2) = {0, 0, 0, 2000, 1000};\nRectangle(3) = {0, 0, 0, 4e3, 4e3};\n"
    )
    geometry += "BooleanDifference(4) = {Surface{1}; Delete;}{Surface{2}; Delete;};\n"
    geometry += "BooleanIntersection(5) = {Surface{4}; Delete;}{Surface{3}; Delete;};\n"
    geometry += "Extrude {0, 0, 300} {Surface{5};}\nExtrude {0, 0, -300} {Surface{5};}\nCoherence;\n"
    geometry += 'Physical Volume("plate") = Volume{:};\nMesh.Algorithm = 1;\n'
    spans = "Surface In BoundingBox{-1, -1, -301, 3251, 2751, 301}"
    flat = [f"rim() -= Surface In BoundingBox{{-1, -1, {z - 1}, 3251, 2751, {z + 1}}};\n" for z in (-300, 0, 300)]
    cuts = ["2001, 1001", "1, 2751", "3251, 1"]
    flat += [f"rim() -= Surface In BoundingBox{{-1, -1, -301, {cut}, 301}};\n" for cut in cuts]
    geometry += f'rim() = {spans};\n{"".join(flat)}Physical Surface("rim") = rim();\n'
    geometry += "middle() = Curve In BoundingBox{-1, -1, -1, 3251, 2751, 1};\n"
    geometry += "".join(f"middle() -= Curve In BoundingBox{{-1, -1, -1, {cut}, 1}};\n" for cut in cuts)
    geometry += 'Physical Curve("middle") = middle();\n'
    deck = 'stage = [{ type = "static", end = 1 }]\n' + support("plate", "x", 0) + support("plate", "y", 0)
    for name, axes in (("rim", "xy"), ("middle", "z")):
        deck += f'[[support]]\nname = "{name}"\nbody = "plate"\nregion = "{name}"\naxes = "{axes}"\n'
    deck += '[[load]]\nbody = "plate"\npressure = 1\nregion = { min = [-1, -1, 299.9], max = [4e3, 4e3, 301] }\n'
    rows, errors = [], []
    for size in (80, 40, 20):
        formula = f"{size} * (1 + Sqrt((x - 2000)^2 + y^2 + (z - 300)^2) / 400)"
        bench.mesh("plate", geometry + sizes(formula, 2 * size + 100))
        run = bench.run("plate", ["plate"], deck)
        plate = run.bodies["plate"]
        stress = plate.fields["stress"][np.linalg.norm(plate.start - [2000, 0, 300], axis=1).argmin(), 4]
        errors.append(stress / -5.38 - 1)
        rows.append([f"{size}", f"{run.dofs}", f"{stress:.3f}", f"{100 * errors[-1]:+.2f}%"])
    return table(["Elements at D (mm)", "Dofs", "σyy at D (MPa)", "From −5.38"], rows), abs(errors[-1]) < 0.01


if __name__ == "__main__":
    publish([thick_plate, beside_calculix])
