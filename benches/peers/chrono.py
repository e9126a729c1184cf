"""Steps one of our decks in Chrono. It knows planes, boxes, spheres and solid boxes, which the races need."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pychrono
from pychrono import fea

Table = dict[str, Any]
# Chrono has no plane, so a slab of these sizes stands behind each.
SLAB = (300.0, 2.0)
# Chrono has this many families of bodies that pass through each other, besides that of the rigid ones.
FAMILIES = 14


@dataclass(frozen=True)
class Tuning:
    """What Chrono needs by hand: a solver with its most iterations, and the envelope and margin of its shapes."""

    solver: str
    iterations: int
    envelope: float
    margin: float = 0.01
    skin: float = 0.002


def vector(parts: Any) -> Any:
    return pychrono.ChVector3d(*map(float, parts))


def places(body: Table) -> Iterator[Any]:
    rows = [[np.multiply(row["offset"], at) for at in range(row["count"])] for row in body.get("repeat", [])]
    return (sum(offsets, np.array(body.get("position", [0, 0, 0]), float)) for offsets in itertools.product(*rows))


def boundary(body: Table, surface: Any) -> Any:
    """Planes whose normals lie along the axes."""
    walls = pychrono.ChBody()
    walls.SetFixed(True)
    for plane in body.get("shapes") or [body["shape"]]:
        normal = np.array(plane["normal"])
        slab = pychrono.ChCollisionShapeBox(surface, *np.where(normal == 0, *SLAB).tolist())
        walls.AddCollisionShape(slab, pychrono.ChFramed(vector(plane.get("position", 0) - normal * SLAB[1] / 2)))
    walls.EnableCollision(True)
    return walls


def rigid(deck: Table, body: Table, place: Any, surface: Any) -> Any:
    shape = body["shape"]
    if shape["type"] == "sphere":
        make, sizes, volume = pychrono.ChBodyEasySphere, [shape["radius"]], 4 / 3 * np.pi * shape["radius"] ** 3
    else:
        make, sizes, volume = pychrono.ChBodyEasyBox, shape["size"], np.prod(shape["size"])
    density = body["mass"] / volume if "mass" in body else deck["materials"][body["material"]]["density"]
    made = make(*sizes, float(density), False, True, surface)
    made.SetPos(vector(place))
    made.SetPosDt(vector(body.get("velocity", [0, 0, 0])))
    return made


def solid(deck: Table, body: Table, place: Any) -> Any:
    """A box that is turned about z, with six tetrahedra in each cell."""
    given, law, mesh = deck["materials"][body["material"]], fea.ChContinuumElastic(), fea.ChMesh()
    law.SetYoungModulus(given["young"])
    law.SetPoissonRatio(given["poisson"])
    law.SetDensity(given["density"])
    law.SetRayleighDampingBeta(given["damping"]["stiffness"])
    cells, nodes = np.array(body["mesh"]["cells"]), {}
    turn = pychrono.QuatFromAngleZ(np.radians(body.get("rotation", {}).get("degrees", 0)))
    for at in np.ndindex(*(cells + 1)):
        nodes[at] = fea.ChNodeFEAxyz(vector(place) + turn.Rotate(vector((at / cells - 0.5) * body["mesh"]["box"])))
        mesh.AddNode(nodes[at])
    for cell, axes in itertools.product(np.ndindex(*cells), itertools.permutations(np.eye(3, dtype=int))):
        corners = [nodes[tuple(sum(axes[:steps], np.array(cell)))] for steps in range(4)]
        # Chrono's faces point outwards on left-handed elements.
        if np.linalg.det(axes) > 0:
            corners[:2] = corners[1], corners[0]
        element = fea.ChElementTetraCorot_4()
        element.SetNodes(*corners)
        element.SetMaterial(law)
        mesh.AddElement(element)
    return mesh


def solver(tuning: Tuning) -> Any:
    if tuning.solver == "ADMM":
        chosen = pychrono.ChSolverADMM(pychrono.ChSolverSparseLU())
        chosen.SetRho(1.0)
        chosen.SetStepAdjustPolicy(pychrono.ChSolverADMM.BALANCED_UNSCALED)
        chosen.SetStepAdjustEach(5)
        chosen.SetTolerancePrimal(1e-4)
        chosen.SetToleranceDual(1e-4)
    else:
        chosen = getattr(pychrono, f"ChSolver{tuning.solver}")()
        chosen.SetTolerance(1e-4)
    chosen.SetMaxIterations(tuning.iterations)
    chosen.EnableWarmStart(True)
    return chosen


def seconds(deck: Table, tuning: Tuning) -> tuple[float, float]:
    """Those of all the steps on one thread, and of their solver."""
    system, surface = pychrono.ChSystemNSC(), pychrono.ChContactMaterialNSC()
    system.SetNumThreads(1, 1, 1)
    system.SetCollisionSystemType(pychrono.ChCollisionSystem.Type_BULLET)
    system.SetGravitationalAcceleration(vector(deck["gravity"]))
    system.SetSolver(solver(tuning))
    surface.SetFriction(deck["contact"]["friction"])
    pychrono.ChCollisionModel.SetDefaultSuggestedEnvelope(tuning.envelope)
    pychrono.ChCollisionModel.SetDefaultSuggestedMargin(tuning.margin)
    for body in deck["rigid"]:
        for place in places(body):
            system.Add(boundary(body, surface) if body.get("fixed") else rigid(deck, body, place, surface))
    meshes = [solid(deck, body, place) for body in deck.get("solid", []) for place in places(body)]
    for index, mesh in enumerate(meshes):
        skin = fea.ChContactSurfaceMesh(surface)
        skin.DisableSelfCollisions(1 + index % FAMILIES)
        skin.AddFacesFromBoundary(mesh, tuning.skin)
        mesh.AddContactSurface(skin)
        system.Add(mesh)
    solving, started = 0.0, time.perf_counter()
    for _ in range(round(deck["time"]["end"] / deck["time"]["step"])):
        system.DoStepDynamics(deck["time"]["step"])
        solving += system.GetTimerLSsetup() + system.GetTimerLSsolve()
    return time.perf_counter() - started, solving
