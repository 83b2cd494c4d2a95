"""From a click on a state to the repainted page, in headless Chromium.

python -m benchmarks.explorer NETWORK_FILE...
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import bnkit

CLICKS = 100
SCOPES = "Nearest", "Whole network"
# A timer that is set in an animation frame fires once that frame is painted.
CLICK = """(nth) => new Promise((done) => {
  const rows = document.querySelectorAll(".row");
  const start = performance.now();
  const painted = () => setTimeout(() => done(performance.now() - start));
  const frame = () => document.body.ariaBusy == "true" ? requestAnimationFrame(frame) : painted();
  rows[nth % rows.length].dispatchEvent(new MouseEvent("click"));
  requestAnimationFrame(frame);
})"""


def main(paths: list[str]) -> None:
    print("| network | drawn | median | 95th percentile |\n| --- | --- | --- | --- |")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for path in map(Path, paths):
            with bnkit.exploring(bnkit.load(path)) as address:
                page.goto(address)
                for scope in SCOPES:
                    page.select_option("#scope", label=scope)
                    page.wait_for_selector("body[aria-busy=false]")
                    # Each state is set and then cleared.
                    times = [page.evaluate(CLICK, click // 2) for click in range(CLICKS)]
                    median, slow = np.percentile(times, [50, 95])
                    print(f"| {path.stem} | {scope} | {median:.0f} ms | {slow:.0f} ms |")


if __name__ == "__main__":
    main(sys.argv[1:])
