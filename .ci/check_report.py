"""Open reports in headless Chromium, work their controls, and save screenshots. CI does not run this.

Usage: check_report.py SCREENSHOT_FOLDER REPORT.html...
Needs `pip install playwright`, and `chromium` on the PATH.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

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
  for (let at = 0; at < pixels.length; at += 4) coloured += Math.abs(pixels[at] - pixels[at + 2]) > 20;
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
        page.locator("th").nth(1).click()
        last = page.locator("tbody tr", has=page.locator(".good")).last
        last.click()
        require(last.locator("td").first.inner_text() in page.locator("section h2").first.inner_text(), "no case")
    page.locator(".plot svg").first.hover()
    picture(page)
    page.screenshot(path=screenshots / f"{name}.png", full_page=True)
    work_viewer(page, screenshots / f"{name}-view.png")
    require(not faults, f"{report}: {faults}")
    print(f"{report}: {page.locator('.plot').count()} plots, {report.stat().st_size / 1e6:.1f} MB")
    page.close()


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for report in sys.argv[2:]:
            check(browser, Path(report).resolve(), Path(sys.argv[1]))


if __name__ == "__main__":
    main()
