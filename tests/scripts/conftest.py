import json

import pytest


@pytest.fixture(params=[("1.12", "3.7"), ("latest", "3.12")], ids=["oldest", "newest"])
def each_python(request, real_python):
    """Errors are watched in one way before Python 3.12, and in another from then on."""
    return real_python(*request.param)


@pytest.fixture
def run(project, real_python):
    """Runs scripts on real torch 1.13, which starts quickly."""

    def run(files, *scripts, options=(), python=None, **variables):
        typed = [part for script in scripts for part in ("--script", script)]
        return project.write(files).run(
            "--torch", python or real_python("1.13"), *typed, *options, **variables
        )

    return run


@pytest.fixture
def gate(real_gate):
    def gate(files, *scripts, options=(), **releases):
        typed = [part for script in scripts for part in ("--script", script)]
        return real_gate(files, *typed, *options, **releases)

    return gate


@pytest.fixture
def notebook():
    def notebook(*sources):
        cells = [{"cell_type": "markdown", "source": ["# Title"], "metadata": {}}]
        cells += [{"cell_type": "code", "source": each.splitlines(True), "metadata": {}} for each in sources]
        return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})

    return notebook
