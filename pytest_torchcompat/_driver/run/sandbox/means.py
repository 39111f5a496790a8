"""Finds out by trying what this machine can confine a run with."""

from __future__ import annotations

import logging
import os
import sys
from pathlib import Path

import psutil

from pytest_torchcompat._driver.run.sandbox.launcher import launcher
from pytest_torchcompat._driver.system.processes import capture
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.sandbox.rules import FAILED_MEANS, WRITABLE, Means, Rules, moved

_log = logging.getLogger(__name__)
# It writes where it may, and then tries where it may not.
_TRIAL = ["/bin/sh", "-c", 'echo > "$0" && { true > "$1"; exit 0; }']


def means_for(project: Path) -> Means:
    means = _hoped_for(project)
    while any(means) and (failed := _failure_of(means, project)):
        means = means._replace(**{failed: False})
    _log.debug("the sandbox has %s", means)
    return means


def _hoped_for(project: Path) -> Means:
    if sys.platform != "linux":
        return Means(seatbelt=sys.platform == "darwin")
    from pytest_torchcompat._shared.sandbox import landlock

    # Each folder around such a disk would be a mount of its own, between which no file can be renamed.
    holds_a_disk = any(project in Path(disk.mountpoint).parents for disk in psutil.disk_partitions(all=True))
    return Means(mounts=not holds_a_disk, landlock=landlock.version(), monitor=True)


def _failure_of(means: Means, project: Path) -> str:
    """The name of one that does not work, or nothing if a run is held by them."""
    with scratch_folder() as folder:
        scratch, outside = folder / "run", folder / "outside"
        rules = Rules(means, str(project), str(scratch), {str(scratch): WRITABLE})
        os.makedirs(moved(project, rules.tree))
        try:
            done = capture([*launcher(rules), *_TRIAL, str(scratch / "inside"), str(outside)], timeout=60)
            said, has_run = done.stderr, done.returncode == 0
        except Interrupted:
            raise
        except TorchcompatError as error:
            said, has_run = str(error), False
        if has_run and not outside.exists():
            return ""
    _log.debug("a trial of %s failed: %s", means, said.strip() or "its write got through")
    in_use = [name for name, each in means._asdict().items() if each]
    named = [name for name in in_use if f"{FAILED_MEANS}{name}" in said]
    # Only the monitor stands between a shell and a write that it may make.
    return (named or ["monitor"] * (means.monitor and not has_run) or in_use)[0]
