import functools
import hashlib
import json
import os
import stat
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import COMMAND, REPOSITORY, Project, stand_in_torch

USER = 1234
# Who runs the command, and what the system refuses.
MACHINES = {
    "root": (0, []),
    "user": (USER, []),
    "root in a container": (0, ["namespaces"]),
    "user in a container": (USER, ["namespaces"]),
    "mounts alone": (USER, ["landlock", "seccomp"]),
    "landlock alone": (USER, ["namespaces", "seccomp"]),
    "nothing": (USER, ["namespaces", "landlock", "seccomp"]),
}
USUAL_MACHINES = list(MACHINES)[:4]


@dataclass
class Machine:
    """A world of its own: a home, a folder for temporary files, and the project with its neighbours."""

    project: Project
    world: Path
    user: int
    refused: list
    readable: list

    @property
    def has_mounts(self):
        return "namespaces" not in self.refused

    @property
    def command(self):
        readable = [sys.base_prefix, sys.prefix, REPOSITORY, self.world, *self.readable]
        facts = map(json.dumps, (self.refused, self.user, [os.path.realpath(each) for each in readable]))
        return [sys.executable, REPOSITORY / "tests/lesser_machine.py", *facts, *COMMAND]

    @property
    def twice(self):
        """`run` on two cells in turn, so that the second would see whatever the first left."""
        return ["run", "--torch", sys.executable, "--torch", self.world / "twin", "--jobs", "1"]

    def start(self, *arguments, **variables):
        for path in (self.world, *self.world.rglob("*")):
            if path.lstat().st_uid == 0 != self.user and "strangers" not in path.name:
                os.chown(path, self.user, path.lstat().st_gid or self.user, follow_symlinks=False)
        self.before = self.contents()
        at = arguments.index("--") if "--" in arguments else len(arguments)
        words = [*arguments[:at], "--json", self.project.results, *arguments[at:]]
        return self.project.start(*self.command, *words, **variables)

    def call(self, *arguments, **variables):
        return self.project.finish(self.start(*arguments, **variables))

    def run(self, *arguments, **variables):
        return self.call("run", "--torch", sys.executable, *arguments, **variables)

    def gate(self, *arguments, **variables):
        return self.call(
            "gate", "--from", sys.executable, "--to", self.world / "twin", *arguments, **variables
        )

    def contents(self):
        def facts(path):
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode):
                return status.st_mode, path.is_symlink() and os.readlink(path)
            with path.open("rb") as file:
                return hashlib.sha256(file.read(1 << 24)).digest(), status.st_ctime_ns

        ours = (self.project.cache, self.project.results)
        paths = (path for path in self.world.rglob("*") if not any(map(path.is_relative_to, ours)))
        return {str(path.relative_to(self.world)): facts(path) for path in paths}

    def changed(self):
        """By the last command: in content, mode, time, owner or existence."""
        return sorted({name for name, _ in self.before.items() ^ self.contents().items()})


@functools.cache
def can_mount():
    return subprocess.run(["unshare", "--user", "--map-root-user", "--mount", "true"]).returncode == 0


@pytest.fixture(params=USUAL_MACHINES)
def machine(request, project, tmp_path):
    user, refused = MACHINES[request.param]
    if os.geteuid() and not user:
        pytest.skip("the tests do not run as root")
    if not can_mount() and ("namespaces" not in refused or (user and not os.geteuid())):
        pytest.skip("this machine allows no mount")
    (tmp_path / "twin").write_text(f'#!/bin/sh\nNEW=1 exec "{sys.executable}" "$@"\n')
    (tmp_path / "twin").chmod(0o755)
    for name, variable in (("home", "HOME"), ("temporary", "TMPDIR")):
        (tmp_path / name).mkdir()
        project.variables[variable] = str(tmp_path / name)
    project.variables.update(
        PYTHONPATH=str(stand_in_torch(tmp_path / "stand-in", "2.6.0")),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        **dict.fromkeys(("XDG_CACHE_HOME", "HF_HOME", "TORCH_HOME"), ""),
    )
    return Machine(project, tmp_path, os.geteuid() or user, refused, [])
