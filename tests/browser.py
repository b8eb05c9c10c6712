"""A real browser for the tests of pages."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains

HOSTILE = "</script><img src=x onerror=document.title=1><b>&amp;"


def started():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ("background-networking", "component-update", "sync", "quic", "gpu")
    for flag in ("--headless", "--window-size=1300,1000", *(f"--disable-{what}" for what in quiet)):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver

    def run(self, script, *arguments):
        """Once the page has drawn what its address says."""
        self.driver.execute_async_script("setTimeout(arguments[0])")
        return self.driver.execute_script(script, *arguments)

    def all(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def column(self, table, index):
        return self.texts(f"#{table} td:nth-child({index})")

    def pointer(self, element, x=0, y=0):
        """At that distance from the element's middle."""
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(element, x, y)

    def click(self, selector, text=""):
        """The first of them that has this text."""
        found = zip(self.all(selector), self.texts(selector), strict=True)
        self.pointer(next(each for each, own in found if text in own)).click().perform()

    def drag(self, selector, start, end):
        """Between two shares of its width."""
        [element] = self.all(selector)
        width = element.size["width"]
        holding = self.pointer(element, round((start - 0.5) * width)).click_and_hold()
        holding.move_by_offset(round((end - start) * width), 0).release().perform()

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def go(self, panel):
        self.click("nav a", panel)

    def is_in_view(self, selector):
        script = """const box = document.querySelector(arguments[0]).getBoundingClientRect();
            const seen = document.elementFromPoint(box.left + 5, (box.top + box.bottom) / 2);
            return document.querySelector(arguments[0]).contains(seen)"""
        return self.run(script, selector)

    def emulate(self, width=0, scheme="light"):
        """A width of 0 is the window's own."""
        size = {"width": width, "height": 0, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
        self.driver.refresh()

    def is_too_wide(self):
        return self.run("const all = document.documentElement; return all.scrollWidth > innerWidth")
