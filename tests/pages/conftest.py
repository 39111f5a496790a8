import os
import shutil
from dataclasses import dataclass

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support import Project, wait_until


@dataclass
class Page:
    browser: webdriver.Chrome

    def open(self, path, fragment="", width=1280):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + fragment)
        return self.ready()

    def ready(self):
        wait_until(lambda: self.run("return !document.querySelector('.row') || document.body.dataset.ready"))
        return self

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def paste(self, text):
        self.run(
            "search.value = arguments[0]; search.dispatchEvent(new Event('input', {bubbles: true}))", text
        )
        return self.shown

    def choose(self, **values):
        for name, text in values.items():
            Select(self.find(f"#{name.rstrip('_')}")).select_by_visible_text(text)
        return self.shown

    @property
    def shown(self):
        return self.run("return [...document.querySelectorAll('.row:not([hidden])')].map(row => row.id)")

    @property
    def fits_its_window(self):
        """With every row open."""
        self.run("document.querySelectorAll('details').forEach(each => each.open = true)")
        return self.run("return document.documentElement.scrollWidth <= screen.width")

    @property
    def broken_links(self):
        """Any that leads neither to a part of this page nor to a public address."""
        return self.run("""
            const ids = [...document.querySelectorAll("[id]")].map(each => each.id);
            const works = href => href[0] === "#"
                ? ids.filter(id => id === href.slice(1)).length === 1
                : /^https:..[a-z0-9.-]+\\.[a-z]+\\/\\S*$/.test(href);
            return [...document.links].map(link => link.getAttribute("href")).filter(href => !works(href));
        """)


@pytest.fixture(scope="session")
def page():
    driver, chromium = shutil.which("chromedriver"), shutil.which("chromium") or shutil.which("google-chrome")
    if not (driver and chromium):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for argument in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.set_script_timeout(600)
        yield Page(browser)


@pytest.fixture(scope="session")
def atlas(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("atlas"))
    assert project.torchcompat("report", "--atlas", "--format", "html", "--output", "atlas.html").code == 0
    return project.folder / "atlas.html"
