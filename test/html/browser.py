"""A page in headless Chromium."""

import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

# Two frames, since a canvas is painted once it has been laid out.
NEXT_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"

# A colour of the theme gives its name, a clear pixel "clear", and any other its green.
READ_CANVAS = """
    const [card, columns, rows] = arguments;
    const canvas = card.querySelector("canvas"), { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    const theme = getComputedStyle(card);
    const names = Object.fromEntries(
      ["passed", "error-area", "warning-area", "nan", "infinite", "far"].map(
        (name) => [theme.getPropertyValue(`--${name}`).trim(), name]));
    const nameAt = (x, y) => {
      const at = 4 * (Math.floor(y * height / rows) * width + Math.floor(x * width / columns));
      const hex = [...data.slice(at, at + 3)].map((part) => part.toString(16).padStart(2, 0));
      return data[at + 3] ? names[`#${hex.join("")}`] ?? `${data[at + 1]}` : "clear";
    };
    return Array.from({ length: rows }, (_, y) =>
      Array.from({ length: columns }, (_, x) => nameAt(x + 0.5, y + 0.5)));
"""

READ_CELLS = """
    const [card, keys] = arguments;
    return keys.map((key) => {
      card.querySelector(".frame").dispatchEvent(new KeyboardEvent("keydown", { key }));
      return card.querySelector(".readout").textContent;
    });
"""


class Browser:
    def __init__(self, width: int = 1360, height: int = 800) -> None:
        options = webdriver.ChromeOptions()
        # Chromium's own sandbox cannot start in a container, and the pages are the tests' own.
        for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = Service(shutil.which("chromedriver") or "chromedriver")
        self.driver = webdriver.Chrome(service=service, options=options)
        self.resize(width, height)

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def prefer(self, scheme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.settle()

    def open(self, page: Path, address: str = "") -> None:
        self.driver.get(f"{page.resolve().as_uri()}#{address}")
        self.settle()

    def settle(self) -> None:
        """Waits for the pictures, and fails if the page has logged anything."""
        self.driver.execute_async_script(NEXT_FRAMES)
        if self.all("[aria-busy]"):
            WebDriverWait(self.driver, 60, 0.02).until_not(lambda _: self.all("[aria-busy]"))
            self.driver.execute_async_script(NEXT_FRAMES)
        logged = self.driver.get_log("browser")
        assert not logged, logged

    def all(self, selector: str) -> list[WebElement]:
        """Those in the open tab, or in the masthead."""
        scoped = f":is(body > header, .panel:not([hidden])) :is({selector})"
        return list(self.driver.find_elements(By.CSS_SELECTOR, scoped))

    def one(self, selector: str) -> WebElement:
        [element] = self.all(selector)
        return element

    def texts(self, selector: str) -> list[str]:
        script = "return arguments[0].map(element => element.textContent)"
        return list(self.driver.execute_script(script, self.all(selector)))

    def press(self, *keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(*keys)
        self.settle()

    def canvas(self, card: WebElement, columns: int, rows: int) -> list[list[str]]:
        """What is painted in each of so many equal cells, in the words of `READ_CANVAS`."""
        return list(self.driver.execute_script(READ_CANVAS, card, columns, rows))

    def readouts(self, card: WebElement, keys: list[str]) -> list[str]:
        """What a picture says after each of these keys."""
        return list(self.driver.execute_script(READ_CELLS, card, keys))
