"""The double pendulum and the double four-bar, here and in Exudyn. Every link has unit mass and turns about y."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import exudyn
import numpy as np
from exudyn import itemInterface as items
from exudyn.rigidBodyUtilities import RigidBodyInertia
from rival import Run
from runs import Program, Table

ROW, REPEATS, WORLD = 0.1, 5, -1


@dataclass
class Linkage:
    # Each link's principal moments, position, velocity along x and rate of turning.
    links: list[tuple[list[float], list[float], float, float]]
    # Each pin's links and position, and whether it closes a loop.
    pins: list[tuple[int, int, list[float], bool]]
    end: float

    def times(self) -> Any:
        return np.linspace(0, self.end, round(self.end / ROW) + 1)


ROD, CRANK, COUPLER = [0.0008 / 12, 0.2504 / 12, 0.2504 / 12], [1 / 12, 1 / 12, 1e-4 / 12], [1e-4 / 12, 1 / 12, 1 / 12]
LINKAGES = {
    "Double pendulum, 2 s": Linkage(
        [(ROD, [x, 0, 0], 0, 0) for x in (0.25, 0.75)], [(WORLD, 0, [0, 0, 0], False), (0, 1, [0.5, 0, 0], False)], 2
    ),
    "Double four-bar, 10 s": Linkage(
        [*((CRANK, [x, 0, 0.5], 0.5, 1) for x in range(3)), *((COUPLER, [x + 0.5, 0, 1], 1, 0) for x in range(2))],
        [
            *((WORLD, x, [float(x), 0, 0], False) for x in range(3)),
            *((x + side, 3 + x, [x + side, 0, 1.0], side == 1) for x, side in product((0, 1), repeat=2)),
        ],
        10,
    ),
}


def ours(program: Program, linkage: Linkage, scheme: str, step: float) -> Run:
    """The path of the last link, and the seconds of stepping."""
    deck = [f"gravity = [0, 0, -9.81]\ntime = {{ step = {step}, end = {linkage.end}, {scheme} }}"]
    deck += [f"output.every = {linkage.end}\n[[probe]]\nname = 'last'\nbody = 'l{len(linkage.links) - 1}'"]
    for link, (moments, position, speed, rate) in enumerate(linkage.links):
        deck += [f"[[rigid]]\nname = 'l{link}'\nmass = 1\ninertia = {[*moments, 0, 0, 0]}\nposition = {position}"]
        deck += [f"velocity = [{speed}, 0, 0]\nangular_velocity = [0, {rate}, 0]"]
    for pin, (*links, at, _) in enumerate(linkage.pins):
        names = ["world" if link == WORLD else f"l{link}" for link in links]
        deck += [f"[[joint]]\nname = 'p{pin}'\ntype = 'revolute'\nbodies = {names}\nat = {at}\naxis = [0, 1, 0]"]
    result = program.run("\n".join(deck))
    path = [np.interp(linkage.times(), result.history["time"], result.history[f"last.{axis}"]) for axis in "xyz"]
    return np.array(path).T, result.summary["stepping_seconds"]


def theirs(linkage: Linkage, sparse: bool, step: float) -> Run:
    """It cannot take redundant rows, so a pin that closes a loop holds only x and z."""
    container = exudyn.SystemContainer()
    system, bodies = container.AddSystem(), []
    for moments, position, speed, rate in linkage.links:
        start = {"referencePosition": position, "initialVelocity": [speed, 0, 0]}
        start["initialAngularVelocity"] = [0, rate, 0]
        bodies += [
            system.CreateRigidBody(inertia=RigidBodyInertia(1, np.diag(moments)), gravity=[0, 0, -9.81], **start)
        ]
    ends = [*bodies, system.CreateGround()]
    for first, second, at, closes in linkage.pins:
        place = {"itemNumbers": [ends[first], ends[second]], "position": at}
        if closes:
            system.CreateGenericJoint(constrainedAxes=[1, 0, 1, 0, 0, 0], **place)
        else:
            system.CreateRevoluteJoint(axis=[0, 1, 0], **place)
    stored = {"outputVariableType": exudyn.OutputVariableType.Position, "storeInternal": True, "writeToFile": False}
    sensor = system.AddSensor(items.SensorBody(bodyNumber=bodies[-1], **stored))
    system.Assemble()
    settings = exudyn.SimulationSettings()
    settings.solution.file.write, settings.solution.sensors.writePeriod = False, ROW
    if sparse:
        settings.linearSolver.solverType = exudyn.LinearSolverType.EigenSparse
        settings.linearSolver.reuseAnalyzedPattern = True
    scheme = settings.timeIntegration
    scheme.endTime, scheme.numberOfSteps, scheme.verboseMode = linkage.end, round(linkage.end / step), 0
    scheme.newton.useModifiedNewton, scheme.newton.relativeTolerance = True, 1e-6
    started = time.perf_counter()
    system.SolveDynamic(settings)
    seconds, data = time.perf_counter() - started, system.GetSensorStoredData(sensor)
    return np.array([np.interp(linkage.times(), data[:, 0], column) for column in data.T[1:]]).T, seconds


def cost(run: Callable[[float], Run], reference: Any, bound: float) -> float:
    """The seconds at which the error stays within the bound, between those of two steps, on logarithmic scales."""
    found: list[tuple[float, float]] = []
    for count in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192):
        try:
            runs = [run(ROW / count) for _ in range(REPEATS)]
        except (RuntimeError, ValueError):
            continue
        found += [(np.linalg.norm(runs[0][0] - reference, axis=1).max(), min(seconds for _, seconds in runs))]
        if found[-1][0] < bound / 4:
            break
    last = max((at for at, (error, _) in enumerate(found) if error > bound), default=-1)
    errors, seconds = np.log(found[max(last, 0) : last + 2][::-1]).T
    return float(np.exp(np.interp(np.log(bound), errors, seconds)))


def linkages(program: Program) -> Table:
    rows, holds = [], True
    for (name, linkage), bound in product(LINKAGES.items(), (1e-2, 1e-3)):
        reference = theirs(linkage, False, 1e-4)[0]
        own = [
            cost(partial(ours, program, linkage, key), reference, bound) for key in ("accuracy = 1e-3", "theta = 0.5")
        ]
        rival = min(cost(partial(theirs, linkage, sparse), reference, bound) for sparse in (False, True))
        times = (f"{1e3 * seconds:.3g}" for seconds in (*own, rival))
        rows += [[name, f"{1e3 * bound:g} mm", *times, f"{rival / min(own):.1f}"]]
        holds &= rival >= 3 * min(own)
    return ["Linkage", "Error", "flexcone (ms)", "At fixed steps", "Exudyn", "Ratio"], rows, holds
