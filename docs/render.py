"""Draw frames of runs side by side with ParaView. The pictures of these docs are made with it.

Usage: pvbatch render.py PICTURE.png FOLDER@TIME[@AZIMUTH[@BODY@FIELD]]... [--columns N] [--size W H] [--zoom Z]
"""

import argparse
import math
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from paraview import simple as pv

INK = [0.15, 0.15, 0.15]
BODY = [0.6, 0.72, 0.92]
WALL = [0.88, 0.9, 0.94]
ELEVATION = math.radians(22)


def paint(shown: Any, colour: list[float]) -> None:
    shown.ColorArrayName = ["POINTS", ""]
    shown.DiffuseColor = shown.AmbientColor = colour
    shown.Ambient, shown.Diffuse = 0.3, 0.8


def show_solids(block: Any, view: Any, time: float, field: str = "von_mises") -> Any:
    """Colour by a field, if it is not all zero."""
    shown = pv.Show(block, view)
    shown.Representation = "Surface With Edges"
    shown.EdgeColor = [0.25, 0.28, 0.35]
    shown.NonlinearSubdivisionLevel = 2
    paint(shown, BODY)
    block.UpdatePipeline(time)
    peak = block.PointData[field].GetRange()[1] if field in block.PointData.keys() else 0
    if peak > 0:
        pv.ColorBy(shown, ("POINTS", field), separate=True)
        colours = pv.GetColorTransferFunction(field, shown, separate=True)
        colours.RGBPoints = [0, 0.38, 0.56, 0.9, 0.35 * peak, 0.98, 0.96, 0.86, peak, 0.85, 0.1, 0.1]
        colours.ColorSpace = "Lab"
        colours.AutomaticRescaleRangeMode = "Never"
        shown.SetScalarBarVisibility(view, True)
        bar = pv.GetScalarBar(colours, view)
        bar.Title, bar.ComponentTitle = field.replace("von_mises", "von Mises stress").replace("_", " "), ""
        bar.TitleColor = bar.LabelColor = INK
        bar.AutoOrient, bar.Orientation = False, "Horizontal"
        bar.WindowLocation, bar.Position, bar.ScalarBarLength = "Any Location", [0.54, 0.015], 0.4
        bar.AddRangeLabels, bar.AutomaticLabelFormat, bar.LabelFormat = False, False, "%.3g"
    return block


def show_rigid(block: Any, view: Any, _time: float) -> Any:
    """Tell the fixed bodies from the free ones, and draw their sharp edges."""
    free, fixed = (
        pv.Threshold(Input=block, Scalars=["CELLS", "fixed"], LowerThreshold=value, UpperThreshold=value)
        for value in (0, 1)
    )
    walls = pv.Show(fixed, view)
    paint(walls, WALL)
    # A plane that is seen from behind would hide what it holds.
    walls.BackfaceRepresentation = "Cull Backface"
    paint(pv.Show(free, view), [0.93, 0.72, 0.4])
    edges = pv.FeatureEdges(Input=pv.ExtractSurface(Input=block), FeatureAngle=40, BoundaryEdges=False)
    paint(pv.Show(edges, view), [0.3, 0.22, 0.1])
    return free


def show_spheres(block: Any, view: Any, _time: float) -> Any:
    """Draw a shaded disc of the true radius at each point, which is fast for any number."""
    shown = pv.Show(block, view)
    shown.Representation = "Point Gaussian"
    shown.ShaderPreset, shown.GaussianRadius = "Sphere", 1
    shown.ScaleByArray, shown.SetScaleArray, shown.UseScaleFunction = True, ["POINTS", "radius"], False
    paint(shown, BODY)
    return block


BLOCKS = {"solids": show_solids, "rigid": show_rigid, "fixed": show_rigid, "spheres": show_spheres}


def show_body(block: Any, view: Any, time: float, body: int, field: str) -> Any:
    one = pv.Threshold(Input=block, Scalars=["CELLS", "body"], LowerThreshold=body, UpperThreshold=body)
    return show_solids(one, view, time, field)


def aim(view: Any, boxes: list[Any], azimuth: float, aspect: float, zoom: float) -> None:
    """Fit the boxes into a parallel projection with z up. An azimuth of zero looks along y."""
    ranges = [(min(box[2 * i] for box in boxes), max(box[2 * i + 1] for box in boxes)) for i in range(3)]
    centre, size = [sum(ends) / 2 for ends in ranges], math.dist(*zip(*ranges, strict=True))
    c, s, level, rise = math.cos(azimuth), math.sin(azimuth), math.cos(ELEVATION), math.sin(ELEVATION)
    right, up, eye = (c, s, 0), (-s * rise, c * rise, level), (s * level, -c * level, rise)

    def reach(axis: tuple[float, ...]) -> float:
        return max(sum(a * (x - m) for a, x, m in zip(axis, at, centre, strict=True)) for at in product(*ranges))

    view.CameraParallelProjection = True
    view.CameraParallelScale = half = max(1.15 * reach(up), 1.05 * reach(right) / aspect) / zoom
    # The labels need room below.
    centre = [middle - 0.1 * half * along for middle, along in zip(centre, up, strict=True)]
    view.CameraFocalPoint, view.CameraViewUp = centre, [0, 0, 1]
    view.CameraPosition = [middle + 10 * size * towards for middle, towards in zip(centre, eye, strict=True)]


def draw(panel: str, aspect: float, zoom: float) -> Any:
    folder, when, *turn = panel.split("@")
    blocks: dict[str, Any] = {"solids": partial(show_body, body=int(turn[1]), field=turn[2])} if turn[1:] else BLOCKS
    collection = Path(folder) / "results.pvd"
    entries = [entry.attrib for entry in ElementTree.parse(collection).iter("DataSet")]
    time = min((float(entry["timestep"]) for entry in entries), key=lambda own: abs(own - float(when)))
    view = pv.CreateRenderView(OrientationAxesVisibility=False, UseColorPaletteForBackground=False, Background=[1] * 3)
    # Each view keeps a time of its own.
    pv.GetTimeKeeper().SMProxy.GetProperty("Views").RemoveProxy(view.SMProxy)
    view.ViewTime = time
    run, boxes = pv.PVDReader(FileName=str(collection)), []
    for name in blocks.keys() & {entry["name"] for entry in entries}:
        moving = blocks[name](pv.ExtractBlock(Input=run, Selectors=[f"//{name}"]), view, time)
        moving.UpdatePipeline(time)
        if moving.GetDataInformation().GetNumberOfPoints() > 0:
            margin = moving.PointData["radius"].GetRange()[1] if name == "spheres" else 0
            bounds = moving.GetDataInformation().GetBounds()
            boxes.append([end + side * margin for end, side in zip(bounds, [-1, 1] * 3, strict=True)])
    label = pv.Show(pv.Text(Text=f" {Path(folder).name}, t = {time:g}"), view)
    label.Color, label.FontSize, label.WindowLocation = INK, 18, "Lower Left Corner"
    aim(view, boxes, math.radians(float(turn[0]) if turn else 30), aspect, zoom)
    return view


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("panels", nargs="+", metavar="FOLDER@TIME[@AZIMUTH[@BODY@FIELD]]")
    parser.add_argument("--columns", type=int)
    parser.add_argument("--size", type=int, nargs=2, default=[600, 500], help="of one panel, in pixels")
    parser.add_argument("--zoom", type=float, default=1)
    options = parser.parse_args()
    (width, height), columns = options.size, options.columns or len(options.panels)
    rows = math.ceil(len(options.panels) / columns)
    pv._DisableFirstRenderCameraReset()
    layout, rest_of_page = pv.CreateLayout(), 0
    for row in range(rows):
        cell = rest_of_page
        if row < rows - 1:
            cell = layout.SplitVertical(cell, 1 / (rows - row))
            rest_of_page = cell + 1
        panels = options.panels[row * columns : (row + 1) * columns]
        for column, panel in enumerate(panels):
            own = layout.SplitHorizontal(cell, 1 / (len(panels) - column)) if column < len(panels) - 1 else cell
            layout.AssignView(own, draw(panel, width / height, options.zoom))
            cell = own + 1
    layout.SetSize(columns * width, rows * height)
    pv.SaveScreenshot(options.picture, layout, ImageResolution=[columns * width, rows * height])


if __name__ == "__main__":
    main()
