"""nox sessions for a project's noxfile.

This module needs only nox and the standard library, so a bare checkout can list its sessions offline.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import nox

from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.settings import CORPUS_RELEASES, load_settings
from pytest_torchcompat._shared.text import printable

# After Ctrl-C nox would kill the command within a second, before it has saved its partial results.
_SECONDS_TO_STOP = 30


def add_sessions(
    torch: Sequence[str] | None = None,
    devices: Sequence[str] | None = None,
    *,
    corpus: bool = False,
    install: Sequence[str] = (),
) -> None:
    """Add `compat`, which runs every cell, `cell`, which runs one, and `gate`, which judges an upgrade.

    `torch` and `devices` default to `[tool.torchcompat]`. With `corpus`, the sessions test the corpus
    and not the project. The command runs in nox's own environment, or, given `install`, in one
    that those pip arguments build.
    """
    given = {"torch": torch, "devices": devices}
    try:
        settings = load_settings(
            Path.cwd(),
            {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()},
        )
    except TorchcompatError as error:
        raise SystemExit(f"torchcompat: {printable(str(error))}") from None
    targets = settings.torch or (CORPUS_RELEASES if corpus else ["current"])
    device_names = [str(device) for device in settings.devices]
    workload = ["--corpus"] if corpus else []
    python = None if install else False  # False tells nox to make no environment

    def call(session: nox.Session, *arguments: str) -> None:
        if install:
            session.install(*install)
        executable = "python" if install else sys.executable
        session.run(
            executable,
            "-m",
            "pytest_torchcompat",
            *arguments,
            *session.posargs,
            # `current` means the caller's environment, not the session's.
            env={"VIRTUAL_ENV": os.environ.get("VIRTUAL_ENV")},
            external=not install,
            log=False,  # the arguments may hold a credential
            interrupt_timeout=_SECONDS_TO_STOP,
        )

    @nox.session(python=python, reuse_venv=True)
    def compat(session: nox.Session) -> None:
        """Run every release and device, then show one table. Takes the options of `torchcompat run`."""
        matrix = [
            *_unless_given(session, "--torch", targets),
            *_unless_given(session, "--device", device_names),
        ]
        call(session, "run", *workload, *matrix)

    @nox.session(python=python, reuse_venv=True, default=False)
    @nox.parametrize("device", device_names)
    @nox.parametrize("torch", targets)
    def cell(session: nox.Session, torch: str, device: str) -> None:
        """Run one release on one device, as one job of a CI matrix."""
        call(session, "run", *workload, f"--torch={torch}", f"--device={device}")

    @nox.session(python=python, reuse_venv=True, default=False)
    def gate(session: nox.Session) -> None:
        """Judge an upgrade: nox -s gate -- --from 2.5 --to 2.6. Takes the options of `torchcompat gate`."""
        call(session, "gate", *_unless_given(session, "--device", device_names))


def _unless_given(session: nox.Session, option: str, defaults: list[str]) -> list[str]:
    own = session.posargs[: session.posargs.index("--")] if "--" in session.posargs else session.posargs
    is_given = any(argument.partition("=")[0] == option for argument in own)
    return [] if is_given else [f"{option}={value}" for value in defaults]
