"""Contact between meshes that do not match, against the closed forms of Hertz, of Cattaneo and Mindlin, and of Lamé."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from common import CONTACT_MODULUS, YOUNG, Bench, Run, probe, sizes, support, table

RADIUS = 100.0


def ellipse(ratio: Any) -> Any:
    return np.sqrt(np.maximum(1 - ratio**2, 0))


def percent(value: float) -> str:
    return f"{100 * value:.2f}%"


def sphere(bench: Bench) -> tuple[str, bool]:
    """Press a quarter of a ball on a block, to a contact radius of about 1."""
    spread = "0.45 * Max(Sqrt(x^2 + y^2 + 9 * z^2) - 1.15, 0)"
    ball = f"Sphere(1) = {{0, 0, {RADIUS}, {RADIUS}}};\n"
    ball += f"Rotate {{{{1, -1, 0}}, {{0, 0, {RADIUS}}}, Pi / 2}} {{Volume{{1}};}}\n"
    ball += "Box(2) = {0, 0, -1, 30, 30, 31};\nBooleanIntersection(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};\n"
    bench.mesh("ball", ball + sizes(f"0.08 + {spread}", 15))
    bench.mesh("block", "Box(1) = {0, 0, -30, 30, 30, 30};\n" + sizes(f"0.105 + {spread}", 15))
    deck = "time = { step = 1, end = 1 }\n" + probe("block", "ball") + support("block", "z", -30)
    deck += "".join(support(body, axis, 0) for body in ("ball", "block") for axis in "xy")
    run = bench.run("hertz", ["ball", "block"], deck + support("ball", "z", 30, motion="[0, 0, -0.01]"))
    force = 4 * run.history["contact.fz"][-1]
    radius = (3 * force * RADIUS / (4 * CONTACT_MODULUS)) ** (1 / 3)
    peak, rows, holds = 3 * force / (2 * math.pi * radius**2), [], True
    for name, body in run.bodies.items():
        ratio = np.hypot(body.start[:, 0], body.start[:, 1]) / radius
        inside = (np.abs(body.start[:, 2] - (name == "ball") * (ratio * radius) ** 2 / (2 * RADIUS)) < 1e-4) & (
            ratio < 0.9
        )
        errors = body.fields["contact_pressure"][inside] / peak - ellipse(ratio[inside])
        top, worst = body.fields["contact_pressure"].max() / peak - 1, np.abs(errors).max()
        rows.append(
            [name.capitalize(), str(inside.sum()), percent(top), percent(math.sqrt(np.mean(errors**2))), percent(worst)]
        )
        holds &= worst < 0.02
    return table(["Surface", "Corner nodes", "Peak", "Root mean square", "Worst node"], rows), holds


def rollers(bench: Bench, size: float, friction: float, steps: int, motion: str) -> Run:
    """Move a cylinder on a block in plane strain. The elements at the contact have this size, and 1.3 times it."""
    for name, local, low in (("roller", size, -1), ("base", 1.3 * size, -40)):
        section = f"Rectangle(1) = {{-40, {low}, 0, 80, {41 if name == 'roller' else 40}}};\n"
        if name == "roller":
            section += f"Disk(2) = {{0, {RADIUS}, 0, {RADIUS}}};\n"
            section += "BooleanIntersection(3) = {Surface{1}; Delete;}{Surface{2}; Delete;};\n"
        section += "Extrude {0, 0, 0.4} {Surface{:}; Layers{1};}\n"
        bench.mesh(name, section + sizes(f"{local} + 0.3 * Max(Sqrt(x^2 + 4 * y^2) - 1.3, 0)", 10))
    deck = f"time = {{ step = 1, end = {steps} }}\ncontact.friction = {friction}\n" + probe("base", "roller")
    deck += "".join(support(body, "z", at) for body in ("roller", "base") for at in (0, 0.4))
    deck += support("base", "y", -40, "xy") + support("roller", "y", 40, "xy", motion)
    return bench.run("rollers", ["roller", "base"], deck)


def strip(run: Run) -> tuple[Any, dict[str, Any], float, float]:
    """Return x over the half-width along the roller, the fields there, the half-width and the peak pressure."""
    load, body = run.history["contact.fy"][-1] / 0.4, run.bodies["roller"]
    width = math.sqrt(4 * load * RADIUS / (math.pi * CONTACT_MODULUS))
    x, y = body.start[:, 0], body.start[:, 1]
    on = (np.abs(y - x**2 / (2 * RADIUS)) < 1e-4) & (np.abs(x) < 1.3 * width)
    return x[on] / width, {key: values[on] for key, values in body.fields.items()}, width, 2 * load / (math.pi * width)


def partial_slip(bench: Bench) -> tuple[str, bool]:
    """Press the roller, and then shear it to a part of the force at which it would slide."""
    friction, rows, holds = 0.3, [], True
    for shift in (0.004, 0.008):
        run = rollers(bench, 0.04, friction, 5, f'["{shift} * max(t - 1, 0) / 4", "-0.02 * min(t, 1)", 0]')
        x, fields, _, peak = strip(run)
        share = -run.history["contact.fx"][-1] / (friction * run.history["contact.fy"][-1])
        stick, sticking = math.sqrt(1 - share), x[fields["contact_state"] == 1]
        errors = -fields["contact_shear"][:, 0] / (friction * peak) - ellipse(x) + stick * ellipse(x / stick)
        # The zone ends between its last node and the next.
        found = (
            sticking.max() + x[x > sticking.max() + 1e-6].min() - sticking.min() - x[x < sticking.min() - 1e-6].max()
        ) / 4
        mean = math.sqrt(np.mean(errors[np.abs(x) < 1] ** 2))
        rows.append([f"{share:.3f}", f"{found:.3f}", f"{stick:.3f}", percent(mean)])
        holds &= abs(found - stick) < 0.04 and mean < 0.02
    return table(["Q/μP", "Stick zone c/a", "Theory", "Shear traction: root mean square"], rows), holds


def ring_error(bench: Bench, size: float) -> float:
    """Press a ring on a ring, a quarter of each, and return the error of Lamé's pressure in plane stress."""
    for name, inner, outer, local in (("shaft", 10, 20, size), ("hub", 20, 40, 1.3 * size)):
        rings = [
            f"Cylinder({at}) = {{0, 0, 0, 0, 0, 8, {radius}, Pi / 2}};\n" for at, radius in ((1, outer), (2, inner))
        ]
        cut = "BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};\n"
        bench.mesh(name, "".join(rings) + cut + sizes(f"{local} * (1 + 0.1 * Fabs(Sqrt(x^2 + y^2) - 20))", 40))
    deck = 'time = { step = 1, end = 1 }\ncontact.pair = [{ bodies = ["shaft", "hub"], interference = 0.002 }]\n'
    deck += "".join(support(body, axis, 0) for body in ("shaft", "hub") for axis in "xyz")
    shaft = bench.run("rings", ["shaft", "hub"], deck).bodies["shaft"]
    pressure = YOUNG * 0.002 / (20 * ((40**2 + 20**2) / (40**2 - 20**2) + (20**2 + 10**2) / (20**2 - 10**2)))
    on = np.abs(np.hypot(shaft.start[:, 0], shaft.start[:, 1]) - 20) < 1e-4
    return math.sqrt(np.mean((shaft.fields["contact_pressure"][on] / pressure - 1) ** 2))


def roller_error(bench: Bench, size: float) -> float:
    x, fields, _, peak = strip(rollers(bench, size, 0, 1, "[0, -0.02, 0]"))
    fine, order = np.linspace(-1.2, 1.2, 4801), np.argsort(x)
    found = np.interp(fine, x[order], fields["contact_pressure"][order]) / peak
    return math.sqrt(np.sum((found - ellipse(fine)) ** 2) / np.sum(ellipse(fine) ** 2))


def convergence(bench: Bench) -> tuple[str, bool]:
    levels = [1, 2, 4, 8]
    # One unstructured mesh is a noisy sample, so each level is the mean over three.
    errors = [
        [
            math.sqrt(np.mean([error(bench, factor * size / level) ** 2 for factor in (0.93, 1, 1.07)]))
            for level in levels
        ]
        for error, size in ((ring_error, 8), (roller_error, 0.2))
    ]
    orders = [-np.polyfit(np.log(levels), np.log(column), 1)[0] for column in errors]
    rows = [[f"1/{level}", *(f"{column[at]:.2e}" for column in errors)] for at, level in enumerate(levels)]
    rows.append(["Fitted order", *(f"{order:.2f}" for order in orders)])
    falls = all(finer < 0.7 * coarser for column in errors for coarser, finer in pairwise(column))
    return table(["Size of the elements", "Rings", "Roller"], rows), falls
