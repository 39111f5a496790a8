"""autocast("cuda") on a machine with no GPU

Autocast acts only on tensors of the device type that it is given. With no GPU it warns and turns itself off,
so the code runs in float32, and tests on such a machine never exercise mixed precision.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, unavailable, warns

DISABLED = warns(
    "UserWarning",
    "User provided device_type of 'cuda', but CUDA is not available"
    "|CUDA is not available or torch_xla is imported",
)
CASE = Case(
    sources=[
        "https://github.com/ai-forever/Real-ESRGAN/issues/12",
        "https://github.com/kuprel/min-dalle/issues/66",
    ],
    fix="Pass the device that the model is on: torch.autocast(device.type).",
    right={"bits": 16},
    expect={
        "<1.10": unavailable("has no attribute 'autocast'"),
        ">=1.10": differs({"bits": 32}, DISABLED),
    },
    fix_works_on=">=1.10.1",
    reported=[
        "autocast only affects CUDA ops, but CUDA is not available",
        "GradScaler is enabled, but CUDA is not available",
    ],
    devices=["cpu"],
    other_causes="If the machine has a GPU, the installed torch is a CPU build or cannot use the driver.",
)


def idiom():
    x = torch.ones(1, 1)
    with torch.autocast("cuda"):  # <- here
        return {"bits": torch.finfo(torch.mm(x, x).dtype).bits}


def fix():
    x = torch.ones(1, 1)
    with torch.autocast(x.device.type):
        return {"bits": torch.finfo(torch.mm(x, x).dtype).bits}
