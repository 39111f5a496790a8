"""Says when a failure on the baseline does not excuse the target's. Pure."""

from __future__ import annotations

import re

from pytest_torchcompat._driver.checks.errors.scripts import doubt_about_script
from pytest_torchcompat._shared.wire.results import PASSES, Cell, Result

# A private tree is made of mounts, strangers' files have no owner in it, and signals interrupt its calls.
_FROM_A_PRIVATE_TREE = ("EXDEV", "EBUSY", "EROFS", "EOVERFLOW", "EINTR")
_BUILT_TARGET = re.compile(r"v?\d+\.\d[\w.]*|latest|all")


def doubt_about_stop(before: Result, after: Result) -> str:
    """A test that passes on the target needs no excuse. A script does, since its values were not compared."""
    if not before.stopped or (after.outcome in PASSES and not before.script):
        return ""
    return f"on the baseline it did not pass after the sandbox had stopped {before.stopped}"


def doubt_about(before: Result, after: Result, baseline: Cell, target: Cell, is_one_command: bool) -> str:
    """Why the test may well pass on the baseline as the user has it; nothing if it would not."""
    if before.phase == "collect":
        return "the baseline cannot collect it, so its tests were not compared: mend, deselect or accept it"
    if not is_one_command and (baseline.source != target.source or not baseline.source):
        known = "ran" if baseline.source and target.source else "may have run"
        return (
            f"the two sides {known} other source, where it may have failed for another reason: run both again"
        )
    if before.script and (doubt := doubt_about_script(before, after, baseline)):
        return doubt
    if before.outcome == "timeout":
        return "our timeout ended it on the baseline: raise --timeout, or deselect or accept it"
    if before.errno in _FROM_A_PRIVATE_TREE:
        return "it fails in its private tree, where it may not in the project's folder"
    if before.errno == "EEXIST" and after.errno != "EEXIST":
        return "on the baseline it met a file that another run may have left in a shared folder"
    if before.missing and any(map(_BUILT_TARGET.fullmatch, baseline.targets)):
        return "the environment that was built for the baseline lacks a package that it imports"
    return ""
