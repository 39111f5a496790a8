"""An environment's record of the files that the project's build generated."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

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
        self.inputs.update({str(path): _digest(path) for path in paths})

    @property
    def is_outdated(self) -> bool:
        return any(_digest(Path(path)) != known for path, known in self.inputs.items())


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
