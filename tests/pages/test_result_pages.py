"""The pages of a run, of a gate and of several gates, in a real browser."""

import json

import pytest

HOSTILE = "</pre><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
VERBOSE = "ReduceLROnPlateau.__init__() got an unexpected keyword argument 'verbose'"
LONG = "\n".join([*(f"line {number} " + "x" * 200 for number in range(15)), "torch's own advice"])


def result(name, message=None, error="TypeError"):
    failure = {"outcome": "failed", "error": error, "message": message, "location": "train.py:3"}
    return {"id": name, **({"outcome": "passed"} if message is None else failure)}


OLD = [result("a.py::known"), result("a.py::long"), result("a.py::old", "it always fails"), result(HOSTILE)]
NEW = [result("a.py::known", VERBOSE), result("a.py::long", LONG), OLD[2], result(HOSTILE, HOSTILE)]
CELLS = {
    "old": {"torch": "2.6.0", "tests": OLD},
    "new": {"torch": "2.7.1", "tests": NEW, "notes": [HOSTILE]},
    "lost": {"torch": "2.8.0", "tests": [], "complete": False, "problems": ["too little disk"]},
    "fine": {"torch": "2.6.0", "tests": OLD[:1]},
}


@pytest.fixture
def report(project, page):
    """Opens the page of some cells, or of the gates between those in each pair."""
    for name, cell in CELLS.items():
        content = {"schema": 1, "cells": [{"device": "cpu", "complete": True, **cell}]}
        project.write({f"{name}.json": json.dumps(content)})

    def report(*inputs):
        for old, new in (each for each in inputs if isinstance(each, tuple)):
            project.torchcompat("gate", f"--from={old}.json", f"--to={new}.json", f"--json={old}{new}.json")
        files = ["".join(each) + ".json" for each in inputs]
        assert project.torchcompat("report", *files, "--format", "html", "--output", "page.html").code != 2
        return page.open(project.folder / "page.html", width=390)

    return report


@pytest.mark.parametrize(
    "inputs",
    [["old", "new", "lost"], [("old", "new")], [("old", "new"), ("old", "lost")]],
    ids=["run", "gate", "gates"],
)
def test_a_failure_has_its_case_its_fix_and_its_whole_error_as_text(report, inputs):
    page = report(*inputs)
    assert (page.fits_its_window, page.broken_links) == (True, [])
    rows = {page.find(f"#{row} b").text: page.find(f"#{row}").text for row in page.shown}
    assert "plateau-verbose" in rows["a.py::known"] and "Fix:" in rows["a.py::known"]
    assert LONG in rows["a.py::long"] and "it always fails" in rows["a.py::old"]
    assert rows[HOSTILE].count(HOSTILE) > 1
    assert (page.run("return document.images.length"), page.browser.title == "ran") == (0, False)
    assert [page.find(f"#{row} b").text for row in page.paste("plateau-verbose")] == ["a.py::known"]


def test_a_run_says_how_its_failures_are_counted(report):
    assert report("old", "new").find("#verdict").text == "FAILED: 5 failures, of 4 tests in 2 cells"


def test_each_verdict_has_its_own_title_and_colour(report):
    pages = (report(pair) for pair in [("fine", "fine"), ("old", "new"), ("old", "lost")])
    looks = {
        page.browser.title.split(":")[0]: page.find("#verdict").value_of_css_property("background-color")
        for page in pages
    }
    assert (list(looks), len({*looks.values()})) == (["PASS", "REGRESSED", "NO VERDICT"], 3)


@pytest.mark.parametrize("inputs", [["fine", "lost"], [("old", "lost")]], ids=["run", "gate"])
def test_no_verdict_is_followed_at_once_by_its_reason_and_what_to_do(report, inputs):
    following = report(*inputs).find("#verdict + section").text
    assert "too little disk" in following and "Mend that and run" in following
