"""A pin in a lug, beside CalculiX on the same meshes."""

import subprocess
from typing import Any

import meshio
import numpy as np
from common import Bench, calculix_contact, calculix_part, probe, sizes, support, table

BORE, CLEARANCE, PULL = 10.0, 0.05, 0.06
PLANES = [
    ("lug", "y", 0, "y"),
    ("lug", "z", 0, "z"),
    ("lug", "x", -40, "x"),
    ("pin", "y", 0, "y"),
    ("pin", "z", 0, "z"),
]
DECK = 'stage = [{ type = "static", end = 1 }]\n' + probe("pin", "lug") + "".join(support(*plane) for plane in PLANES)
DECK += support("pin", "z", 8, "x", f"[{PULL}, 0, 0]")


def meshes(bench: Bench) -> None:
    """Mesh a quarter of each. The pin touches the bore on the x axis."""
    lug = "Cylinder(1) = {0, 0, 0, 0, 0, 5, 20, Pi};\nBox(2) = {-40, 0, 0, 40, 20, 5};\n"
    lug += f"Cylinder(3) = {{0, 0, 0, 0, 0, 5, {BORE}}};\n"
    lug += "BooleanUnion(4) = {Volume{1}; Delete;}{Volume{2}; Delete;};\n"
    lug += "BooleanDifference(5) = {Volume{4}; Delete;}{Volume{3}; Delete;};\n"
    bench.mesh("lug", lug + sizes(f"1 + 0.3 * Fabs(Sqrt(x^2 + y^2) - {BORE}) + 0.2 * Max(-x - 2, 0)", 6))
    pin = f"Cylinder(1) = {{{CLEARANCE}, 0, 0, 0, 0, 8, {BORE - CLEARANCE}, Pi}};\n"
    bench.mesh("pin", pin + sizes(f"1.3 + 0.3 * Fabs(Sqrt(x^2 + y^2) - {BORE}) + 0.2 * Max(-x - 2, 0)", 6))


def calculix_deck(bench: Bench) -> tuple[str, Any]:
    """Return the deck, and the nodes of the lug, which come first."""
    lines, held, nodes, elements, points = [], [], 0, 0, {}
    for name, centre, radius in (("lug", 0.0, BORE), ("pin", CLEARANCE, BORE - CLEARANCE)):
        mesh = meshio.read(bench.folder / f"{name}.msh", "gmsh")
        at, cells = mesh.points, mesh.cells_dict["tetra10"]
        on = np.abs(np.hypot(at[:, 0] - centre, at[:, 1]) - radius) < 1e-6
        lines += calculix_part(name, mesh, on, nodes, elements)
        for _, axis, place, along in (plane for plane in PLANES if plane[0] == name):
            chosen, freedom = np.flatnonzero(np.abs(at[:, "xyz".index(axis)] - place) < 1e-6), "xyz".index(along) + 1
            held += [f"{nodes + n + 1}, {freedom}, {freedom}" for n in chosen]
        if name == "pin":
            lines += ["*NSET, NSET=END", *(str(nodes + n + 1) for n in np.flatnonzero(np.abs(at[:, 2] - 8) < 1e-6))]
        nodes, elements, points[name] = nodes + len(at), elements + len(cells), at
    lines += calculix_contact("lug", "pin")
    lines += ["*BOUNDARY", *held, f"END, 1, 1, {PULL}", "*NODE PRINT, NSET=END, TOTALS=ONLY", "RF", "*EL FILE", "S"]
    return "\n".join([*lines, "*CONTACT FILE", "CSTR", "*END STEP", ""]), points["lug"]


def nodal(results: str, block: str, column: int, count: int) -> Any:
    """Return one column of the last such block of a .frd file, for the first nodes."""
    values = np.zeros(count)
    for line in results.rsplit(f" -4  {block}", 1)[1].split("\n -3")[0].splitlines():
        if line.startswith(" -1") and int(line[3:13]) <= count:
            values[int(line[3:13]) - 1] = float(line[13 + 12 * column : 25 + 12 * column])
    return values


def figures(force: float, at: Any, pressure: Any, stress: Any) -> list[float]:
    """Take the nodes of the lug with their pressures and σxx."""
    bore = (np.abs(np.hypot(at[:, 0], at[:, 1]) - BORE) < 1e-6) & (np.abs(at[:, 2]) < 1e-6)
    angles = np.degrees(np.arctan2(at[bore, 1], at[bore, 0]))
    means = [pressure[bore][np.abs(angles - middle) <= 10].mean() for middle in (10, 30)]
    return [force, stress[bore].max(), *means]


def pin_in_lug(bench: Bench) -> tuple[str, bool]:
    meshes(bench)
    run = bench.run("lug", ["lug", "pin"], DECK)
    lug = run.bodies["lug"]
    ours = figures(run.history["contact.fx"][-1], lug.start, lug.fields["contact_pressure"], lug.fields["stress"][:, 0])
    text, points = calculix_deck(bench)
    (bench.folder / "peer.inp").write_text(text)
    subprocess.run(["ccx", "peer"], cwd=bench.folder, check=True, capture_output=True)
    results, force = (bench.folder / "peer.frd").read_text(), float((bench.folder / "peer.dat").read_text().split()[-3])
    # The same corner nodes.
    same = [np.linalg.norm(points - point, axis=1).argmin() for point in lug.start]
    theirs = figures(
        force, points[same], *(nodal(results, *key, len(points))[same] for key in (("CONTACT", 3), ("STRESS", 0)))
    )
    names = [
        "Force on a quarter (N)",
        "Greatest σxx in the bore (MPa)",
        "Pressure from 0° to 20° (MPa)",
        "From 20° to 40°",
    ]
    rows = [
        [name, f"{a:.1f}", f"{b:.1f}", f"{100 * (a / b - 1):+.2f}%"]
        for name, a, b in zip(names, ours, theirs, strict=True)
    ]
    return table(["Quantity", "flexcone", "CalculiX", "Difference"], rows), bool(np.allclose(ours, theirs, rtol=0.02))
