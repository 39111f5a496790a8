"""Prints the versions of Python, torch and pytest."""

import importlib.util
import json
import os
import platform
import re


def _version_of(package: str, version_file: str) -> "str | None":
    """Read from that file, beside the package's own, where it can be: importing torch takes seconds."""
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.origin or not os.path.isfile(spec.origin):
        return None
    try:
        with open(os.path.join(os.path.dirname(spec.origin), version_file)) as file:
            return str(re.findall(r"(?m)^__version__\b[^'\"\n]*= *['\"](.+?)['\"]", file.read())[0])
    except (OSError, IndexError):
        return str(importlib.import_module(package).__version__)


def torch_build() -> "str | None":
    return _version_of("torch", "version.py")


if __name__ == "__main__":
    pytest = _version_of("pytest", "../_pytest/_version.py")
    print("\n" + json.dumps([platform.python_version(), torch_build(), pytest]))
