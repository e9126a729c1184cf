"""Run decks, open their reports in headless Chromium, work their controls, and save screenshots.

Usage: check_report.py PROGRAM FOLDER
Needs `pip install playwright`, and `chromium` on the PATH.
"""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

INPUTS = Path(__file__).resolve().parent.parent / "inputs"
JOBS = {
    "bars": "run bars-soft.toml --set time.theta=1 --set time.step=0.02 --set time.end=0.3",
    "hopper": "run hopper.toml --set time.end=0.1",
    "long": "run ball-and-blocks.toml --set time.theta=1 --set time.step=2e-5 --set time.end=0.5",
    "sweep": "sweep ball-and-blocks.toml --vary contact.friction=0.1,0.3,0.5 --set time.end=0.3",
}
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The share of the 3D view's pixels that are coloured, as only free bodies are, and a hash of all.
PICTURE = """() => {
  const gl = document.querySelector("canvas").getContext("webgl2");
  const pixels = new Uint8Array(4 * gl.drawingBufferWidth * gl.drawingBufferHeight);
  gl.readPixels(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  let coloured = 0;
  for (let at = 0; at < pixels.length; at += 4) {
    coloured += Math.max(Math.abs(pixels[at] - pixels[at + 2]), Math.abs(pixels[at + 1] - pixels[at + 2])) > 20;
  }
  return [(4 * coloured) / pixels.length, pixels.reduce((hash, byte) => (31 * hash + byte) | 0, 0), gl.getError()];
}"""


def require(holds: Any, message: str) -> None:
    if not holds:
        sys.exit(f"check_report: {message}")


def picture(page: Any) -> int:
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    share, digest, error = page.evaluate(PICTURE)
    require(share > 1e-3 and error == 0, f"the 3D view shows no body, or WebGL's error is {error}")
    return int(digest)


def work_viewer(page: Any, screenshot: Path) -> None:
    slider, seen = page.get_by_label("Frame", exact=True), [picture(page)]
    slider.fill(str(int(slider.get_attribute("max")) // 3))
    seen.append(picture(page))
    colours = page.get_by_label("Colour by")
    colours.select_option(index=colours.locator("option").count() - 1)
    scale = page.get_by_text("in all frames").inner_text()
    slider.fill("1")
    require(page.get_by_text("in all frames").inner_text() == scale, "the colour scale changes with the frame")
    page.locator("canvas").hover()
    box = page.locator("canvas").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 120, box["y"] + box["height"] / 2 + 20, steps=2)
    page.mouse.up()
    seen.append(picture(page))
    page.get_by_text("Fit this frame").click()
    page.locator(".viewer").screenshot(path=screenshot)
    require(len(set(seen)) == len(seen), "the slider or the mouse changes nothing")
    before = slider.input_value()
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("(before) => document.querySelector('[type=range]').value !== before", arg=before)
    page.get_by_role("button", name="Pause").click()


def work_table(page: Any) -> None:
    page.locator("th").nth(1).click()
    page.locator(".table").evaluate("(frame) => frame.scrollBy(5000, 0)")
    row = page.locator("tbody tr").last
    name, value = (row.locator("td").nth(at).bounding_box()["x"] for at in (0, 1))
    require(page.locator(".table").bounding_box()["x"] <= name < value, "the case and its values scroll away")
    row.focus()
    page.keyboard.press("Enter")
    heading = page.locator("section h2").first
    require(row.locator("td").first.inner_text() in heading.inner_text(), "the keyboard chooses no case")
    require(-1 <= heading.bounding_box()["y"] < 400, "the chosen case is out of view")


def work_plots(page: Any, history: Path) -> None:
    """Require a curve for every column, and that a peak is shown with its own time, whole and zoomed."""
    with history.open(newline="") as file:
        rows = list(csv.DictReader(file))
    curves = page.locator(".plot path")
    require(curves.count() == len(rows[0]) - 1 or page.get_by_label("One of").count(), "a column has no curve")
    plot = page.locator(".plot", has_text="Solver's work")
    chart = plot.locator("svg")
    chart.scroll_into_view_if_needed()
    most, box = max(float(row["iterations"]) for row in rows), chart.bounding_box()
    points = re.findall(r"([\d.]+) ([\d.]+)h0", plot.locator("path").first.get_attribute("d"))
    x, y = (float(part) * box["width"] / 360 for part in min(points, key=lambda point: float(point[1])))
    page.mouse.move(box["x"] + x, box["y"] + y)
    _, value, _, time = plot.locator(".legend > span").first.inner_text().split()
    own = min(rows, key=lambda row: abs(float(row["time"]) - float(time)))
    require(float(value) == most == float(own["iterations"]), f"the peak {most} is shown as {value} at {time}")
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * (0.8 if x < box["width"] / 2 else 0.3), box["y"] + 50, steps=2)
    page.mouse.up()
    require(plot.locator("path").first.get_attribute("d").count("h0") < len(points), "a drag does not zoom")
    plot.get_by_role("button", name="Show all").click()


def check(browser: Any, report: Path, screenshots: Path) -> None:
    page, name = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True), report.parent.name
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: faults.extend([message.text] * (message.type == "error")))
    page.on("request", lambda request: faults.extend([request.url] * (request.url != report.as_uri())))
    page.goto(report.as_uri())
    require(not faults, f"{report}: {faults}")
    require(page.locator(".verdict").count() >= 3 and page.locator(".plot path").count() > 0, f"{report} is empty")
    require(page.locator("main img, main script").count() == 0, f"{report}: a name became markup")
    if page.locator("table").count() > 0:
        work_table(page)
    else:
        work_plots(page, report.with_name("history.csv"))
    picture(page)
    page.screenshot(path=screenshots / f"{name}.png", full_page=True)
    work_viewer(page, screenshots / f"{name}-view.png")
    require(not faults, f"{report}: {faults}")
    print(f"{report}: {page.locator('.plot').count()} plots, {report.stat().st_size / 1e6:.1f} MB")
    page.close()


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for name, job in JOBS.items():
            folder = Path(sys.argv[2]).resolve() / name
            for arguments in ([*job.split(), "--force", "--out"], ["report"]):
                subprocess.run([program, *arguments, folder], cwd=INPUTS, check=True, stderr=subprocess.DEVNULL)
            check(browser, folder / "report.html", folder.parent)


if __name__ == "__main__":
    main()
