"""The least time in which each program reaches an accuracy, and the cost of many elements."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
import rival
from rival import AREA, DENSITY, LENGTH, SECOND_MOMENT, YOUNG, Run
from runs import Program, Table, listed


def pendulum(program: Program, elements: int, step: float, end: float = 1, scheme: str = "accuracy = 1e-3") -> Run:
    section = f'type = "general", area = {AREA}, second_moments = {[SECOND_MOMENT] * 2}, torsion = {2 * SECOND_MOMENT}'
    result = program.run(f"""
        gravity = [0, -9.81, 0]
        time = {{ step = {step}, end = {end}, {scheme} }}
        output = {{ every = {end}, fields = ["displacement"] }}
        materials.m = {{ density = {DENSITY}, young = {YOUNG}, poisson = 0 }}
        support = [{{ name = "pin", body = "beam", region = "start" }}]
        probe = [{{ name = "tip", body = "beam", at = [{LENGTH}, 0, 0] }}]
        [[beam]]
        name = "beam"
        material = "m"
        points = [[0, 0, 0], [{LENGTH}, 0, 0]]
        elements = {elements}
        section = {{ {section} }}
        self_contact = false""")
    return rows(result.history, ["tip.x", "tip.y"], end), result.seconds


def rows(history: dict[str, Any], columns: list[str], end: float) -> Any:
    times = np.linspace(0, end, round(100 * end) + 1)
    return np.array([np.interp(times, history["time"], history[column]) for column in columns]).T


def belt(program: Program, elements: int, step: float) -> Run:
    radius, span, thickness, width = rival.RADIUS, rival.SPAN, 5e-4, 0.02
    per_pulley = round(elements / 2 / (1 + span / np.pi / radius))
    angles, reach = np.pi * (np.arange(per_pulley) + 0.5) / per_pulley, radius / np.cos(np.pi / per_pulley / 2)
    half = reach * np.array([np.sin(angles), -np.cos(angles), 0 * angles]).T
    pulley = f'shape = {{ type = "cylinder", radius = {radius - thickness / 2}, length = 0.06 }}'
    inertia = f"mass = 0.5, inertia = {[rival.INERTIA] * 3 + [0] * 3}"
    axle = 'type = "revolute", axis = [0, 0, 1]'
    drive = f'drive = {{ velocity = "{rival.SPEED} * min(t / 0.1, 1)" }}'
    result = program.run(f"""
        time = {{ step = {step}, end = {rival.END} }}
        output = {{ every = {rival.END}, fields = ["displacement"] }}
        contact = {{ friction = {rival.FRICTION} }}
        rigid = [
          {{ name = "a", {pulley}, {inertia} }},
          {{ name = "b", {pulley}, {inertia}, position = [{span}, 0, 0] }},
        ]
        joint = [
          {{ name = "a", {axle}, bodies = ["world", "a"], at = [0, 0, 0], {drive} }},
          {{ name = "b", {axle}, bodies = ["world", "b"], at = [{span}, 0, 0] }},
        ]
        load = [{{ body = "b", torque = [0, 0, "-{rival.TORQUE} * min(t / 0.1, 1)"] }}]
        probe = [{{ name = "a", joint = "a" }}, {{ name = "b", joint = "b" }}]
        [materials.m]
        density = {rival.MASS / thickness / width}
        young = {rival.AXIAL / thickness / width}
        poisson = 0.3
        damping = {{ stiffness = {rival.DAMPING} }}
        [[beam]]
        name = "belt"
        material = "m"
        section = {{ type = "rectangle", size = [{thickness}, {width}], up = [0, 0, 1] }}
        closed = true
        straight = true
        self_contact = false
        pretension = {rival.PRETENSION}
        elements = {elements}
        points = {listed(np.vstack([-half, half + [span, 0, 0]]))}""")
    return rows(result.history, ["a.q", "b.q"], rival.END), result.seconds


def creep_error(angles: Any) -> float:
    """Against Reynolds's loss of speed, which is the difference of the strains of the spans, over the tight stretch."""
    difference = rival.TORQUE / rival.RADIUS / rival.AXIAL
    loss = 1 - np.polyfit(angles[30:, 0], angles[30:, 1], 1)[0]
    return float(abs(loss / (difference / (1 + rival.PRETENSION / rival.AXIAL + difference / 2)) - 1))


def cheapest(run: Callable[..., Run], settings: Iterable[Any], error: Callable[[Any], float]) -> list[tuple[Any, ...]]:
    """The seconds, the error and the settings of each run that ends, with the quickest first."""
    found = []
    for setting in settings:
        try:
            result, seconds = run(*setting)
        except (RuntimeError, ValueError):
            continue
        found += [(seconds, error(result), setting)]
        print(found[-1], flush=True)
    return sorted(found)


def best(found: list[tuple[Any, ...]], bound: float) -> tuple[float, str]:
    for seconds, error, (elements, step, *_) in found:
        if error <= bound:
            return seconds, f"{seconds:.2g} s ({elements}, {1e3 * step:g} ms)"
    return np.inf, "not reached" if found else ""


def beside_exudyn(program: Program) -> Table:
    reference = rival.pendulum("planar", 128, 2e-4)[0]

    def tip_error(tip: Any) -> float:
        return float(np.linalg.norm(tip - reference, axis=1).max() / LENGTH)

    counts, steps, fixed = (8, 16, 24, 32, 48, 64), (0.01, 0.005, 0.002), "theta = 0.5"
    swings = [
        cheapest(lambda *both: pendulum(program, *both), product(counts, [0.01]), tip_error),
        cheapest(lambda count, step: pendulum(program, count, step, 1, fixed), product(counts, steps), tip_error),
        cheapest(lambda *both: rival.pendulum("spatial", *both), product(counts, steps), tip_error),
        cheapest(lambda *both: rival.pendulum("planar", *both), product((4, *counts), steps), tip_error),
    ]
    drives = [
        cheapest(lambda *both: belt(program, *both), product((46, 58, 70), (0.01, 0.02)), creep_error),
        [],
        [],
        cheapest(rival.belt, product((30, 60), (2.5e-4, 1e-4), (1e7, 3e7)), creep_error),
    ]
    cases = {f"Pendulum, within {bound:.0%}": [best(found, bound) for found in swings] for bound in (0.05, 0.02)}
    cases |= {f"Belt drive, within {bound:.0%}": [best(found, bound) for found in drives] for bound in (0.2, 0.1)}
    rows = [[name, *(text for _, text in own)] for name, own in cases.items()]
    holds = all(min(own[:2])[0] <= min(own[2:])[0] for own in cases.values())
    return ["Problem", "flexcone", "At fixed steps", "Exudyn, spatial", "Exudyn, planar"], rows, holds


def many_elements(program: Program) -> Table:
    rows, costs = [], []
    for count in (100, 1000, 10000):
        result = program.run(f"""
            gravity = [0, 0, -9.81]
            time = {{ step = 0.01, end = 0.5 }}
            output = {{ every = 0.5, fields = ["displacement"] }}
            materials.m = {{ density = 1100, young = 1e9, poisson = 0.3, damping = {{ stiffness = 1e-3 }} }}
            support = [{{ name = "pin", body = "rope", region = "start" }}]
            [[beam]]
            name = "rope"
            material = "m"
            points = [[0, 0, 0], [10, 0, 0]]
            elements = {count}
            section = {{ type = "circle", radius = 0.02 }}""")
        substeps = result.summary["substeps"]
        costs += [1e6 * result.seconds / count / substeps]
        rows += [[str(count), str(substeps), f"{result.seconds:.2f}", f"{costs[-1]:.1f}"]]
    return ["Elements", "Sub-steps", "Seconds", "µs for an element in a sub-step"], rows, max(costs) < 2 * min(costs)
