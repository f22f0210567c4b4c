"""Debian's Chromium and Firefox, driven on pages that the tests wrote. They fetch nothing."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.support.scans import run
from tests.support.shared import require


@contextmanager
def chromium():
    program = require(shutil.which("chromium"), "Chromium is not installed")
    driver = require(shutil.which("chromedriver"), "chromedriver is not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "--headless",
        "--window-size=1200,900",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        # Chromium's sandbox refuses to start as root.
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ):
        options.add_argument(flag)
    # With the driver's path given, Selenium Manager is not run; these hold it back if it were.
    with patch.dict(os.environ, SE_OFFLINE="true", SE_AVOID_STATS="true"):
        browser = webdriver.Chrome(options, webdriver.ChromeService(driver))
    with browser:
        yield browser


@contextmanager
def firefox():
    program = require(shutil.which("firefox-esr"), "Firefox is not installed")
    driver = require(shutil.which("geckodriver"), "geckodriver is not installed")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    # It then looks up no name; the pages are files, or on 127.0.0.1.
    options.set_preference("network.dns.disabled", True)
    with patch.dict(os.environ, SE_OFFLINE="true", SE_AVOID_STATS="true"):
        browser = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    with browser:
        browser.set_window_size(1200, 1000)
        yield browser


@contextmanager
def in_print(browser):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


@contextmanager
def as_phone(browser, width=360, height=740):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 2, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, name):
        self.browser.get(Path(name).resolve().as_uri())

    def show(self, *arguments):
        assert run("show", *arguments, "--html", "game.html").exit_code == 0
        self.open("game.html")

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="e.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.browser.execute_script(script, selector)

    def points(self, selector):
        return set(self.each(f"#viewer-board {selector}", "e.parentNode.dataset.point"))

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def click_point(self, point):
        self.one(f"[data-point={point}] .stone").click()

    def place_of(self, selector, point):
        """Where a point like Q16 is in the window, going by the coordinates on the board's edge."""
        return self.browser.execute_script(
            """const [picture, ...names] = [document.querySelector(arguments[0]), ...arguments[1]];
            picture.scrollIntoView({block: "center"});
            const labels = [...picture.querySelectorAll("g[fill] > text")];
            const [across, down] = names.map((name) =>
                labels.find((label) => label.textContent === name).getBoundingClientRect());
            return [across.x + across.width / 2, down.y + down.height / 2];""",
            f"{selector} svg",
            [point[0], point[1:]],
        )

    def click_board(self, selector, point, drag_to=None, beyond=0):
        """A drag starts `beyond` pixels right of its point, and ends as far below `drag_to`."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self.browser, duration=0)
        x, y = self.place_of(selector, point)
        actions.pointer_action.move_to_location(x + beyond, y).pointer_down()
        if drag_to:
            x, y = self.place_of(selector, drag_to)
            actions.pointer_action.move_to_location(x, y + beyond)
        actions.pointer_action.pointer_up()
        actions.perform()

    def smallest_text(self):
        """In pixels, of all text that is shown, in the page and in its diagrams."""
        return self.browser.execute_script(
            """const hasText = (e) =>
                [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
            return Math.min(...[...document.querySelectorAll("main *")]
                .filter((e) => hasText(e) && e.getBoundingClientRect().width > 1)
                .map((e) => parseFloat(getComputedStyle(e).fontSize)
                    * (e.getScreenCTM?.().a ?? 1)));"""
        )

    @property
    def status(self):
        return self.one("#viewer-status").text
