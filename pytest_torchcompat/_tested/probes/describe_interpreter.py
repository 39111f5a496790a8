"""Prints the versions of Python, torch and pytest."""

import importlib.util
import json
import os
import platform
import re


def torch_build() -> "str | None":
    """Reads torch's version file where it can, as importing torch takes seconds."""
    spec = importlib.util.find_spec("torch")
    if spec is None or not spec.origin or not os.path.isfile(spec.origin):
        return None
    try:
        with open(os.path.join(os.path.dirname(spec.origin), "version.py")) as file:
            return str(re.findall(r"(?m)^__version__\b[^=]*= *['\"](.+?)['\"]", file.read())[0])
    except (OSError, IndexError):
        return str(importlib.import_module("torch").__version__)


if __name__ == "__main__":
    pytest = importlib.import_module("pytest").__version__ if importlib.util.find_spec("pytest") else None
    print("\n" + json.dumps([platform.python_version(), torch_build(), pytest]))
