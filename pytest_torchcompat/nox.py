"""nox sessions for a project's noxfile."""

from pytest_torchcompat._driver.nox_sessions import add_sessions

__all__ = ["add_sessions"]
