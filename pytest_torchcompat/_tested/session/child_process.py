"""What a Python that a test has started does before its first line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pytest_torchcompat._tested.intercept.import_hooks import once_imported


def join() -> None:
    """Most children never import torch, so nothing more is loaded until one does."""
    once_imported("torch", _follow_parent)


def _follow_parent(torch: Any) -> None:
    from pytest_torchcompat._shared.wire.plan import Plan
    from pytest_torchcompat._tested.session import children, simulated
    from pytest_torchcompat._tested.session.checkpoints import CheckpointWatch

    parent = children.inherited()
    if "refusals" in parent:
        simulated.follow_parent(torch)
    if "plan" in parent:
        checkpoints = CheckpointWatch(Plan(**parent["plan"]), Path(parent["project"]))
        checkpoints.item, checkpoints.name = parent["item"], parent["name"]
