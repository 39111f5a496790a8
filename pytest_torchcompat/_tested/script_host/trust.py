"""Makes a script that names its own certificate authorities trust the relay, and the relay trust those."""

from __future__ import annotations

import contextlib
import hashlib
import os
from pathlib import Path
from typing import Any, Callable

from pytest_torchcompat._shared.sandbox.rules import OWN_AUTHORITIES
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap


def trust_the_relay(authority: Path, scratch: Path) -> None:
    def load(
        original: Callable[..., None],
        context: Any,
        cafile: Any = None,
        capath: Any = None,
        cadata: Any = None,
    ) -> None:
        original(context, cafile, capath, cadata)
        with contextlib.suppress(OSError):
            original(context, str(authority))
            if cafile and Path(os.fsdecode(cafile)).parent != authority.parent:
                _tell(Path(os.fsdecode(cafile)).read_bytes(), scratch)
            if isinstance(cadata, str):
                _tell(cadata.encode(), scratch)

    once_imported("ssl", lambda ssl: wrap(ssl.SSLContext, "load_verify_locations", load))


def _tell(certificates: bytes, scratch: Path) -> None:
    file = scratch / OWN_AUTHORITIES / f"{hashlib.sha256(certificates).hexdigest()}.pem"
    if not file.exists():
        draft = file.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_bytes(certificates)
        draft.replace(file)
