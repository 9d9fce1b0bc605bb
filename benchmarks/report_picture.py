"""Regenerate docs/report.png: the first screen of the default report.

Run: python benchmarks/report_picture.py [RUN]. Without a run's folder, it evaluates the default scenario first.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import aisleguard

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
WIDTH = 1180


def photograph(run: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 1000}, device_scale_factor=1.5)
        page.goto((run / "report.html").resolve().as_uri())
        bottom = page.locator("#verdict table").evaluate("table => table.getBoundingClientRect().bottom")
        shot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 4})
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        photograph(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            aisleguard.evaluate(out=folder)
            photograph(Path(folder))
