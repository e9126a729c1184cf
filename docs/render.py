"""Draw the README's picture with VTK: the solids of three frames side by side, the last coloured by stress.

Usage: render.py RESULTS_FOLDER PICTURE.png
"""

import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import vtkmodules.vtkRenderingFreeType  # noqa: F401
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401
from vtkmodules.vtkIOImage import vtkPNGWriter
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader
from vtkmodules.vtkRenderingAnnotation import vtkScalarBarActor
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkColorTransferFunction,
    vtkDataSetMapper,
    vtkLightKit,
    vtkRenderer,
    vtkRenderWindow,
    vtkTextActor,
    vtkWindowToImageFilter,
)

# The time of each panel, its left and right edges, and the height that the camera looks at and sees.
PANELS = [(0.0, 0.0, 0.25, 0.27, 0.42), (0.2, 0.25, 0.5, 0.27, 0.42), (2.0, 0.5, 1.0, 0.09, 0.21)]
INK = (0.15, 0.15, 0.15)


def actor(path: Path) -> Any:
    reader = vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    mapper = vtkDataSetMapper()
    mapper.SetInputData(reader.GetOutput())
    mapper.ScalarVisibilityOff()
    shown = vtkActor()
    shown.SetMapper(mapper)
    return shown


def style(text: Any) -> None:
    text.SetColor(*INK)
    text.SetFontSize(20)
    text.ItalicOff()
    text.BoldOff()
    text.ShadowOff()


def colour_by_stress(solids: Any) -> Any:
    """Return the colour bar."""
    mapper, colours = solids.GetMapper(), vtkColorTransferFunction()
    peak = mapper.GetInput().GetPointData().GetArray("von_mises").GetRange()[1]
    for share, colour in [(0, (0.25, 0.4, 0.75)), (0.35, (0.9, 0.9, 0.85)), (1, (0.75, 0.1, 0.1))]:
        colours.AddRGBPoint(share * peak, *colour)
    mapper.ScalarVisibilityOn()
    mapper.InterpolateScalarsBeforeMappingOn()
    mapper.SetLookupTable(colours)
    bar = vtkScalarBarActor()
    bar.SetLookupTable(colours)
    bar.SetTitle("von Mises\n(Pa)\n")
    bar.SetLabelFormat("{:.0f}")
    bar.UnconstrainedFontSizeOn()
    bar.SetPosition(0.87, 0.35)
    bar.SetPosition2(0.08, 0.6)
    style(bar.GetTitleTextProperty())
    style(bar.GetLabelTextProperty())
    return bar


def main() -> None:
    folder, window = Path(sys.argv[1]), vtkRenderWindow()
    entries = [entry.attrib for entry in ElementTree.parse(folder / "results.pvd").iter("DataSet")]
    files = {(round(float(entry["timestep"]), 9), entry["name"]): folder / entry["file"] for entry in entries}
    for time, left, right, height, view in PANELS:
        renderer, solids, ground = vtkRenderer(), actor(files[time, "solids"]), actor(files[time, "rigid"])
        solids.GetProperty().SetColor(0.6, 0.72, 0.92)
        solids.GetProperty().SetAmbient(0.25)
        ground.GetProperty().LightingOff()
        solids.GetProperty().EdgeVisibilityOn()
        solids.GetProperty().SetEdgeColor(0.25, 0.28, 0.35)
        ground.GetProperty().SetColor(0.92, 0.92, 0.9)
        label = vtkTextActor()
        label.SetInput(f"t = {time:g} s")
        label.SetPosition(12, 10)
        style(label.GetTextProperty())
        for shown in [solids, ground, label] + ([colour_by_stress(solids)] if right == 1 else []):
            renderer.AddViewProp(shown)
        camera = renderer.GetActiveCamera()
        camera.ParallelProjectionOn()
        camera.SetParallelScale(view)
        camera.SetFocalPoint(0, 0, height)
        camera.SetPosition(1.2, -2, height + 0.9)
        camera.SetViewUp(0, 0, 1)
        renderer.ResetCameraClippingRange()
        renderer.SetViewport(left, 0, right, 1)
        renderer.SetBackground(1, 1, 1)
        vtkLightKit().AddLightsToRenderer(renderer)
        window.AddRenderer(renderer)
    window.SetOffScreenRendering(True)
    window.SetSize(1500, 600)
    window.Render()
    capture, writer = vtkWindowToImageFilter(), vtkPNGWriter()
    capture.SetInput(window)
    writer.SetInputConnection(capture.GetOutputPort())
    writer.SetFileName(sys.argv[2])
    writer.Write()


if __name__ == "__main__":
    main()
