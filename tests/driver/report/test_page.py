import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

HOSTILE = "</pre><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def browser():
    driver, chromium = shutil.which("chromedriver"), shutil.which("chromium") or shutil.which("google-chrome")
    if not (driver and chromium):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1400,900",
    ):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def open_page(browser, project, *arguments, fragment=""):
    project.torchcompat("report", *arguments, "--format", "html", "--output", "page.html")
    browser.get((project.folder / "page.html").as_uri() + fragment)


def shown(browser):
    return browser.execute_script(
        "return [...document.querySelectorAll('tbody:not([hidden])')].map(b => b.id)"
    )


def choose(browser, **values):
    for name, text in values.items():
        Select(browser.find_element(By.ID, name)).select_by_visible_text(text)


def test_the_atlas_can_be_searched_filtered_and_linked_to(browser, project):
    open_page(browser, project, "--atlas", fragment="#index-zero-dim-tensor")
    row = browser.find_element(By.ID, "index-zero-dim-tensor")
    assert all(
        text in row.text
        for text in ["loss.data[0]  # <- here", "invalid index of a 0-dim", "loss.item()", "https://"]
    )
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0

    choose(browser, **{"from": "2.13.0 cpu", "to": "2.14.1 cpu"})
    assert {"removed-qr", "clamp-gradient-at-bound"} <= set(shown(browser)) and "removed-eig" not in shown(
        browser
    )
    choose(browser, kind="differs", topic="autograd")
    assert "clamp-gradient-at-bound" in shown(browser) and "removed-qr" not in shown(browser)

    choose(browser, **dict.fromkeys(["from", "to", "kind", "topic"], "any"))
    browser.find_element(By.ID, "search").send_keys("DETACH views in-place")
    assert "detach-view-in-place" in shown(browser) and len(shown(browser)) < 5
    browser.find_element(By.LINK_TEXT, "detach-view-in-place").click()
    assert "def rebind_loop_variable" in browser.find_element(By.ID, "detach-view-in-place").text


def test_text_stays_text_and_each_state_has_its_own_sign(browser, project):
    def cell(torch, *outcomes):
        tests = [{"id": HOSTILE, "outcome": outcome, "message": HOSTILE} for outcome in outcomes]
        fine = {"id": "fine", "outcome": "passed"}
        return {
            "torch": torch,
            "device": "cpu",
            "complete": True,
            "tests": [fine, *tests],
            "notes": [HOSTILE],
        }

    for name, one in {
        "old": cell("2.5.1", "passed"),
        "new": cell("2.6.0", "failed"),
        "gap": cell("2.7.0"),
    }.items():
        project.write({f"{name}.json": json.dumps({"schema": 1, "cells": [one]})})
    project.torchcompat("gate", "--from", "old.json", "--to", "new.json", "--json", "gate.json")
    for files, signs in [
        (["old.json", "new.json", "gap.json"], ["✓", "F", "·"]),
        (["gate.json"], ["✓", "F"]),
    ]:
        open_page(browser, project, *files)
        assert [each.text for each in browser.find_elements(By.CSS_SELECTOR, "td[data-state]")] == signs
        assert browser.find_element(By.CSS_SELECTOR, "tbody a").text == HOSTILE
        assert (browser.find_elements(By.TAG_NAME, "img"), browser.title == "ran") == ([], False)
