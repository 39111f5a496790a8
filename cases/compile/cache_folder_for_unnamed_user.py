"""The compiler's cache folder, for a user with no name

torch names the folder after the user, on the first compilation or, in recent releases, as soon as an
optimizer or a library imports torch._dynamo. A container started with --user, or on OpenShift, runs under an
id that /etc/passwd lacks. The case has os.getuid give such an id, and asks for the folder.
"""

import os
import tempfile
from unittest import mock

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/140765",
        "https://github.com/vllm-project/vllm/issues/44548",
        "https://github.com/h2oai/h2o-llmstudio/pull/974",
    ],
    fix="Set USER to any name in the container's environment, or add the user to /etc/passwd. "
    "TORCHINDUCTOR_CACHE_DIR alone is not enough on every release.",
    right=True,
    expect={
        "<2.0": unavailable(r"No module named 'torch\._inductor'"),
        ">=2.0,<2.13": raises(
            "KeyError|OSError", r"getpwuid\(\): uid not found|No username set in the environment"
        ),
        ">=2.13": works(),
    },
    clues=[r"_inductor|_dynamo|torch\.export"],
    needs_clue=True,
    slow=True,
    needs=["linux|macos"],
    devices=["cpu"],
)


def unnamed_user(folder):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME", "TORCHINDUCTOR_CACHE_DIR"):
        os.environ.pop(name, None)
    tempfile.tempdir = str(folder)
    return mock.patch.object(os, "getuid", lambda: 1000910000)


def idiom(folder):
    from torch._inductor.codecache import cache_dir

    with unnamed_user(folder):
        return "torchinductor" in cache_dir()  # <- here


def fix(folder):
    from torch._inductor.codecache import cache_dir

    with unnamed_user(folder):
        os.environ["USER"] = "app"
        return "torchinductor" in cache_dir()
