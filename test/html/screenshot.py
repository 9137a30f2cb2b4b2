#!/usr/bin/python3
"""Remakes the pictures in docs/images with the kcheck in build/."""

import subprocess
import tempfile
from pathlib import Path

from browser import Browser

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
IMAGES = ROOT / "docs/images"


def open_page(browser: Browser, name: str, source: str, address: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(source)
        subprocess.run([ROOT / "build/bin/kcheck", "--html", "page.html", name], cwd=folder)
        browser.open(Path(folder, "page.html"), address)


def main() -> None:
    browser = Browser(1280, 815)
    try:
        browser.prefer("light")
        open_page(browser, "showcase.cl", (HERE / "showcase.cl").read_text(), "findings/1")
        browser.driver.save_screenshot(str(IMAGES / "page.png"))

        browser.resize(760, 600)
        wrong = (ROOT / "docs/examples/ball.cl").read_text()
        mended = wrong.replace("- get_global_size", "- (int)get_global_size").replace(
            "    float left", "    barrier(CLK_LOCAL_MEM_FENCE);\n    float left"
        )
        for name, source in ("wrong", wrong), ("mended", mended):
            open_page(browser, "ball.cl", source, "buffers/1")
            browser.one("canvas").screenshot(str(IMAGES / f"ball-{name}.png"))
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main()
