"""The pytest entry point."""

from pytest_torchcompat._tested.pytest_host.hooks import *  # noqa: F403  (pytest finds hooks by their names)
