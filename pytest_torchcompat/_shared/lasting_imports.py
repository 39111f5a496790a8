"""Quicker imports, for torchcompat's own processes and those that it forks from."""

from __future__ import annotations

import contextlib
import gc
from typing import Iterator


@contextlib.contextmanager
def lasting_imports() -> Iterator[None]:
    """The garbage collector never looks at what exists by the end of this block.

    Not for a fresh tested process: it would no longer clean up at exit as it does for the user.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
