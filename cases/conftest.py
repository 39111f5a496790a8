"""Lets pytest run the case files in this folder."""

import pytest

import pytest_torchcompat.plugin
from pytest_torchcompat._shared.knowledge.catalogue import is_case_file
from pytest_torchcompat._tested.pytest_host.case_collector import CaseCollector


def pytest_addoption(pluginmanager):
    # In a checkout where nothing is installed, no entry point has loaded the plugin.
    if not pluginmanager.is_registered(pytest_torchcompat.plugin):
        pluginmanager.register(pytest_torchcompat.plugin, "torchcompat")


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path, parent):
    outcome = yield
    if is_case_file(file_path):
        # A file named on the command line would otherwise be imported as a test module too.
        outcome.force_result([CaseCollector.from_parent(parent, path=file_path)])
