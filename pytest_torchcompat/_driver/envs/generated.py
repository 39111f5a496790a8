"""An environment's record of the files that the project's build generated."""

from __future__ import annotations

import contextlib
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.settings import read_toml

_FILE = "generated.json"


@dataclass
class Generated:
    data: dict[str, str] = field(default_factory=dict)  # where each belongs in the tree, and where it is
    inputs: dict[str, str] = field(default_factory=dict)  # what they may be made from, with its digest

    @classmethod
    def read(cls, environment: Path) -> Generated:
        path = environment / _FILE
        return cls(**json.loads(path.read_text(encoding="utf-8"))) if path.exists() else cls()

    def write(self, environment: Path) -> None:
        (environment / _FILE).write_text(json.dumps(vars(self)), encoding="utf-8")

    def add_inputs(self, paths: list[Path]) -> None:
        self.inputs.update({str(path): input_digest(path) for path in paths})

    @property
    def is_outdated(self) -> bool:
        return any(input_digest(Path(path)) != known for path, known in self.inputs.items())


def input_digest(path: Path) -> str:
    """A digest of what a build may read in the file, which leaves out our own settings."""
    content = path.read_bytes() if path.is_file() else b"absent"
    if path.name == "pyproject.toml":
        with contextlib.suppress(UsageError, AttributeError):  # a malformed one counts as its bytes
            document = read_toml(path)
            document.setdefault("tool", {}).pop("torchcompat", None)
            content = json.dumps(document, default=str, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()
