"""Starting a function of this package in another interpreter."""

from __future__ import annotations

from pathlib import Path

PROBES = Path(__file__).absolute().parents[1] / "_tested" / "probes"
# Not resolved: under the supervisor this is a folder that holds the package and nothing else.
_IMPORT_ROOT = Path(__file__).absolute().parents[2]


def child_command(python: str, module: str, *arguments: str) -> list[str]:
    """The command that calls `main()` of `module`, whether or not the package is installed."""
    code = f"import sys; sys.path.append(sys.argv.pop(1)); import {module} as m; m.main()"
    return [python, "-c", code, str(_IMPORT_ROOT), *arguments]


def probe_command(python: str, name: str, *options: str) -> list[str]:
    """Run as `-c`, so that the probes' own folder is not on the path."""
    return [python, *options, "-c", (PROBES / f"{name}.py").read_text(encoding="utf-8")]
