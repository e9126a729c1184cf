"""Run decks, read every frame with VTK, meshio and PyVista, and hold the frames against the history.

Usage: check_frames.py PROGRAM
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import meshio
import numpy as np
import pyvista
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

ROOT = Path(__file__).resolve().parent.parent
FIELDS = {
    "solids": {"displacement": 3, "velocity": 3, "stress": 9, "von_mises": 1}
    | {"contact_pressure": 1, "contact_shear": 3, "contact_gap": 1, "contact_slip": 1, "contact_state": 1},
    "rigid": {"displacement": 3, "velocity": 3},
    "fixed": {"displacement": 3, "velocity": 3},
    "spheres": {"radius": 1, "displacement": 3, "velocity": 3, "angular_velocity": 3, "body": 1},
    "contacts": {"force": 3, "normal": 3, "state": 1, "bodies": 2},
    "joints": {"force": 3, "torque": 3, "axis": 3, "coordinate": 1, "gap": 1, "joint": 1},
}
GROUND = ["--set", 'probe=[{name="ground",body="ground"}]']
POSTS = ["--set", "rigid.0.repeat=[{count=9,offset=[1,0,0]}]", "--set", "probe=[]"]
# The last has 32,768 tetrahedra times three, so that its connectivity exactly fills its compressed blocks.
RUNS = [
    ("bars-stiff", []),
    ("ball-and-blocks", GROUND),
    ("sphere-stack", ["--set", "output.spheres=points"]),
    ("hertz", []),
    ("sphere-stack", ["--set", "rigid.0.shape={type='sphere',radius=0.1,position=[0,0,-0.1]}", *POSTS]),
    ("robot-arm", []),
    ("bar-impact", ["--set", "solid.bar.mesh.cells=[4,4,1024]", "--set", "time.end=1e-5"]),
]


def require(holds: Any, message: str) -> None:
    if not holds:
        sys.exit(f"check_frames: {message}")


def read(path: Path, part: str) -> dict[str, Any]:
    """Return the points and point data of one file, which VTK must read without a message."""
    messages = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(messages)
    reader = vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    require(not messages.GetOutput(), f"{path}: {messages.GetOutput()}")
    grid = reader.GetOutput()
    require(part == "contacts" or grid.GetNumberOfCells() > 0, f"{path} has no cells")
    if part == "solids":
        sizes = vtkCellSizeFilter()
        sizes.SetInputData(grid)
        sizes.Update()
        volumes = vtk_to_numpy(sizes.GetOutput().GetCellData().GetArray("Volume"))
        require((volumes > 0).all(), f"{path}: cells whose nodes are out of order")
    arrays = {"points": vtk_to_numpy(grid.GetPoints().GetData())}
    for name, width in FIELDS[part].items():
        array = grid.GetPointData().GetArray(name)
        require(array is not None and array.GetNumberOfComponents() == width, f"{path} lacks {name}")
        arrays[name] = vtk_to_numpy(array)
        require(len(arrays[name]) == grid.GetNumberOfPoints() and np.isfinite(arrays[name]).all(), f"{path}: {name}")
    compare(path, arrays, vtk_to_numpy(grid.GetCells().GetConnectivityArray()))
    return arrays


def compare(path: Path, arrays: dict[str, Any], connectivity: Any) -> None:
    """Require that meshio and PyVista read what VTK does."""
    mesh = meshio.read(path)
    cells = np.concatenate([block.data.ravel() for block in mesh.cells])
    require(cells.dtype.kind == "i" and np.array_equal(cells, connectivity), f"{path}: the cells in meshio")
    for other in (mesh, pyvista.read(path)):
        for name, values in arrays.items():
            found = other.points if name == "points" else other.point_data[name]
            require(np.array_equal(found, values) or found.size == values.size == 0, f"{path}: {name} in {type(other)}")


def check(folder: Path) -> int:
    """Return the number of files that were read."""
    with (folder / "history.csv").open(newline="") as file:
        history = {float(row["time"]): row for row in csv.DictReader(file)}
    entries = [entry.attrib for entry in ElementTree.parse(folder / "results.pvd").iter("DataSet")]
    starts: dict[str, Any] = {}
    for entry in entries:
        part, path = entry["name"], folder / entry["file"]
        require(float(entry["timestep"]) in history, f"{path} is at no time of the history")
        arrays, row = read(path, part), history[float(entry["timestep"])]
        if part == "contacts":
            require(np.count_nonzero(arrays["state"]) == int(row["contacts"]), f"{path}: the count of contacts")
        elif part == "joints":
            require(arrays["gap"].max() < 1e-6, f"{path}: a joint is open")
        else:
            start = starts.setdefault(part, arrays["points"])
            # The drawn part of a plane may grow.
            moved = arrays["displacement"].any(axis=1) | (part != "rigid")
            reached = (start + arrays["displacement"])[moved]
            require(np.allclose(reached, arrays["points"][moved], atol=1e-12), f"{path}: displacement")
        if part == "solids":
            stress = arrays["stress"].reshape(-1, 3, 3)
            deviator = stress - np.einsum("nii,jk->njk", stress, np.eye(3)) / 3
            require(np.allclose(np.sqrt(1.5 * (deviator**2).sum((1, 2))), arrays["von_mises"]), f"{path}: von_mises")
    require(float(entries[-1]["timestep"]) == max(history), f"{folder} lacks its last frame")
    collection = pyvista.get_reader(folder / "results.pvd")
    for time in (collection.time_values[0], collection.time_values[-1]):
        collection.set_active_time_value(time)
        require(collection.read().n_blocks == len({entry["name"] for entry in entries}), f"{folder}: blocks at {time}")
    if "ground.fz" in row:
        lift = arrays["force"][arrays["bodies"][:, 0] == 0, 2].sum()
        require(np.isclose(lift, -float(row["ground.fz"])), f"{folder}: the force on the ground")
    return len(entries)


def main() -> None:
    for name, options in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.argv[1], "run", ROOT / f"inputs/{name}.toml", "--out", folder, *options], check=True)
            print(f"{name}: read {check(Path(folder))} files")


if __name__ == "__main__":
    main()
