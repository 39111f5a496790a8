"""The `torchcompat` command.

Its first act is to withdraw the result that an earlier run left at `--json` or `--output`. A signal that
ended the command before that would leave an old pass standing, so signals wait until it is done, and this
module imports nothing of ours before they are held back.
"""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run_command(arguments: list[str]) -> int:
    try:
        with _signals_held_back():
            from pytest_torchcompat._driver.cli.stale_output import withdraw_output

            withdraw_output(arguments)
        from pytest_torchcompat._driver.cli.dispatch import dispatch

        return dispatch(arguments)
    except KeyboardInterrupt:
        from pytest_torchcompat._shared.errors import ExitCode

        print("torchcompat: interrupted", file=sys.stderr)
        return ExitCode.NO_VERDICT


@contextlib.contextmanager
def _signals_held_back() -> Iterator[None]:
    """A signal that comes within the block takes effect at its end. Windows has no mask to do that with."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _: received.append(arrived)) for number in _STOP_SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for arrived in received:
            signal.raise_signal(arrived)
