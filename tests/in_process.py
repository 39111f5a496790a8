"""Runs the command in the test's own process, where it would start no other anyway."""

import contextlib
import io
import os
from unittest import mock

from pytest_torchcompat._driver.cli import run_command

from support import Finished, clean_environment


def torchcompat(project, *arguments, **variables):
    """The same as `project.torchcompat`, without the start of a Python."""
    environment = clean_environment(
        **{"TORCHCOMPAT_CACHE": str(project.cache), **project.variables, **variables}
    )
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.dict(os.environ, environment, clear=True),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        _working_in(project.folder),
    ):
        code = run_command([str(argument) for argument in arguments])
    return Finished(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode(), project.results)


@contextlib.contextmanager
def _working_in(folder):
    before = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
