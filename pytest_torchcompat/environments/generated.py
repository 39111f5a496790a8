"""An environment's record of the files that the project's build generated."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from pytest_torchcompat.model.source import source_digest

_FILE = "generated.json"


@dataclass
class Generated:
    data: dict[str, str] = field(default_factory=dict)  # where each belongs in the tree, and where it is
    sources: dict[str, str] = field(default_factory=dict)  # folders, and their digests at the build

    @classmethod
    def read(cls, environment: Path) -> Generated:
        path = environment / _FILE
        return cls(**json.loads(path.read_text(encoding="utf-8"))) if path.exists() else cls()

    def write(self, environment: Path) -> None:
        (environment / _FILE).write_text(json.dumps(vars(self)), encoding="utf-8")

    def is_outdated(self, cache: Path) -> bool:
        """Any file may be what they were generated from."""
        return any(source_digest(Path(folder), cache) != known for folder, known in self.sources.items())
