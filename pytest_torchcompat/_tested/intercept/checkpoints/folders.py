"""The folders through which a run's processes, and then other runs, learn of its saves."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import NamedTuple

from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._tested.intercept.checkpoints.files import File

_BLOCK = 2**16  # the unit in which room is counted


class Save(NamedTuple):
    key: str  # from the item, the project's lines on the way to the call, and the number of such calls
    name_key: str  # from the item and the file's name; empty for a buffer
    location: str
    simulated_device: str  # of a TorchScript module, which its archive does not show
    suffix: str = ""  # of the kept copy, as torch reads some formats by it
    fault: str = ""  # why no copy was kept

    @property
    def saved_at(self) -> Location:
        return Location.parse(self.location)


class Register:
    """One run's saves, by their content. So a file is still known after it is moved, copied or sent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.own: dict[str, Save] = {}  # another worker may save the same bytes

    def next_key(self, *facts: object) -> str:
        key = key_of(*facts)
        return f"{key}-{_add(self.folder / key, 1)}"

    def add(self, file: File, save: Save) -> None:
        digest, folder = file.digest(), self.folder / str(file.size())
        folder.mkdir(exist_ok=True)
        self.own[digest] = save
        _write(folder / digest, save)

    def find(self, file: File) -> Save | None:
        """The size comes first, so that a file which this run did not save is seldom read."""
        size = file.size()
        if not size or not (self.folder / str(size)).is_dir():
            return None
        digest = file.digest()
        return self.own.get(digest) or _read(self.folder / str(size) / digest)


class Store:
    """Copies of the files that one run saved and then loaded."""

    def __init__(self, folder: Path, name: str, limit: float) -> None:
        self.folder, self.ledger, self.limit = folder / name, folder / "used", limit
        self.folder.mkdir(exist_ok=True)

    def keep(self, file: File, save: Save) -> Save:
        known = _read(self.folder / save.key)
        if known:
            return known
        save = save._replace(suffix=Path(file.name).suffix[:20])
        save = save._replace(fault=self._copy(file, self.path(save)))
        for key in filter(None, (save.key, save.name_key)):
            _write(self.folder / key, save)
        return save

    def find(self, save: Save) -> Save | None:
        """By name where the sides save at different lines, or not equally often, as a best model is."""
        return next(
            filter(None, (_read(self.folder / key) for key in (save.key, save.name_key) if key)), None
        )

    def path(self, save: Save) -> Path:
        return self.folder / f"{save.key}-file{save.suffix}"

    def _copy(self, file: File, path: Path) -> str:
        blocks = -(-file.size() // _BLOCK)
        if (_add(self.ledger, 0) + blocks) * _BLOCK > self.limit:
            return "it is over checkpoint-limit"
        _add(self.ledger, blocks)
        draft = _draft_of(path)
        try:
            with file.reading() as source, draft.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            draft.replace(path)
        except OSError as error:
            if draft.exists():
                draft.unlink()
            return f"{error.strerror} in TMPDIR"
        return ""


def key_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]


def _add(counter: Path, amount: int) -> int:
    """A counter is a file's length, since several processes can append with no lock."""
    with counter.open("ab", buffering=0) as file:
        file.write(bytes(amount))
        return file.tell()


def _draft_of(path: Path) -> Path:
    return path.with_name(f"draft-{uuid.uuid4().hex}")


def _write(path: Path, save: Save) -> None:
    draft = _draft_of(path)
    draft.write_text(json.dumps(save))
    os.replace(draft, path)


def _read(path: Path) -> Save | None:
    return Save(*json.loads(path.read_text())) if path.exists() else None
