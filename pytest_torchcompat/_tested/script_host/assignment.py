"""Tells a script's Pythons what they belong to. It travels in the environment, so children inherit it."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

_VARIABLE = "TORCHCOMPAT_RUNNING"


class Assignment(NamedTuple):
    plan: str
    script: str
    device: str
    project: str

    def variables(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(self)}

    @classmethod
    def inherited(cls) -> Assignment:
        return cls(*json.loads(os.environ[_VARIABLE]))
