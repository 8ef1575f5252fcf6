"""Headless Chromium, for pages in files."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support import missing

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage"]
DESKTOP, PHONE = 1200, 360


class Browser(webdriver.Chrome):
    def load(self, path, width=DESKTOP, theme="light", scripts=True, fragment=""):
        self.get("about:blank")
        self.emulate(width, theme)
        self.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.get(path.as_uri() + fragment)

    def emulate(self, width, theme):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})

    def one(self, selector):
        return self.find_element("css selector", selector)

    def texts(self, selector):
        """The text of each matching element that can be seen."""
        return self.execute_script("""
            return [...document.querySelectorAll(arguments[0])]
                .filter(element => element.checkVisibility()).map(element => element.textContent)
        """, selector)

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def paste(self, text):
        """Puts text in place of all that the focused box holds."""
        self.execute_script("document.activeElement.select()")
        self.execute_cdp_cmd("Input.insertText", {"text": text})


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or missing("Chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    driver = shutil.which("chromedriver") or missing("ChromeDriver")
    with Browser(service=Service(driver), options=options) as browser:
        yield browser
