"""The words that go before a command, to run it under some rules."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from pathlib import Path

from pytest_torchcompat._shared.child import child_command
from pytest_torchcompat._shared.sandbox.rules import Rules

_CACHE_OF_MACOS = 65538  # where Metal keeps its compiled kernels


def rules_file(rules: Rules) -> str:
    path = Path(rules.scratch, "rules.json")
    path.write_text(json.dumps(rules), encoding="utf-8")
    return str(path)


def launcher(rules: Rules) -> list[str]:
    if sys.platform == "linux":
        python, *rest = child_command(sys.executable, "pytest_torchcompat._shared.sandbox.warden")
        return [python, "-I", "-S", *rest, rules_file(rules)]
    return seatbelt(rules) if rules.means.seatbelt else []


def seatbelt(rules: Rules) -> list[str]:
    """All but writing is allowed, as a stricter profile hides the GPU. The last rule that matches wins."""
    places = {"/dev": "allow", rules.project: "deny", **dict.fromkeys(rules.shared, "allow")}
    with contextlib.suppress(OSError, ValueError):
        places[os.path.realpath(os.confstr(_CACHE_OF_MACOS) or "/dev")] = "allow"
    names = {f"PLACE{number}": place for number, place in enumerate(sorted(places, key=len))}
    lines = [f'({places[place]} file-write* (subpath (param "{name}")))' for name, place in names.items()]
    profile = " ".join(["(version 1)", "(allow default)", "(deny file-write*)", *lines])
    values = [word for name, place in names.items() for word in ("-D", f"{name}={place}")]
    return ["/usr/bin/sandbox-exec", *values, "-p", profile]
