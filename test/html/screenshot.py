#!/usr/bin/python3
"""Remakes docs/images/page.png with the kcheck in build/."""

import subprocess
import tempfile
from pathlib import Path

from browser import Browser

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def main() -> None:
    browser = Browser(1280, 815)
    try:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.html")
            subprocess.run([ROOT / "build/bin/kcheck", "--html", page, "showcase.cl"], cwd=HERE)
            browser.prefer("light")
            browser.open(page, "findings/1")
            browser.driver.save_screenshot(str(ROOT / "docs/images/page.png"))
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main()
