"""The device "mps" or "xpu" on a build without that backend

Every build knows the names of all devices, but only the macOS wheels have MPS, and only Intel's have XPU.
Docker on a Mac runs the Linux wheel. The case asks for XPU, so that it also fails on a Mac.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/jankais3r/LLaMA_MPS/issues/6",
        "https://github.com/s-kostyaev/reranker/issues/4",
        "https://github.com/roboflow/sports/issues/12",
        "https://github.com/pytorch/pytorch/issues/139425",
        "https://github.com/pytorch/pytorch/issues/164943",
        "https://github.com/pytorch/pytorch/issues/77748",
        "https://github.com/intel/torch-xpu-ops/issues/4787",
        "https://github.com/intel/AI-Playground/issues/374",
        "https://github.com/jhj0517/Whisper-WebUI/issues/507",
        "https://github.com/huggingface/sentence-transformers/issues/2903",
        "https://github.com/MicrosoftDocs/windows-ai-docs/issues/82",
    ],
    fix="Choose the device by asking its is_available(), as in torch.backends.mps.is_available(), and fall "
    'back to "cpu". If the machine has that GPU, install the build of torch for it.',
    right=2.0,
    expect={
        "<1.1": unavailable('only "cuda" and "cpu" are valid device types, got xpu'),
        ">=1.1,<1.8": unavailable("device type at start of device string: xpu"),
        ">=1.8": raises(
            "RuntimeError|AssertionError",
            "PyTorch is not linked with support for xpu devices|Torch not compiled with XPU enabled",
        ),
    },
    reported=[
        "PyTorch is not linked with support for mps devices",
        r"The MPS backend is supported on [mM]acOS \d",
        r"Could not run 'aten::empty(_strided|\.memory_format)' with arguments from the '(MPS|XPU)' backend",
        "No XPU devices are available",
        "XPU [Dd]evice count is zero",
        "Failed to initialize XPU devices",
        r"Could not run 'aten::empty(_strided|\.memory_format)' with arguments from the 'HIP' backend",
        "device type at start of device string: (dml|npu)",
        r"Cannot [\w ()]{1,40} without MPS backend|MPS backend is not available",
    ],
    devices=["cpu"],
    other_causes="The build has MPS, but macOS is too old for it. Upgrade macOS or take an older torch. "
    "The message may name too low a version: 2.5 says 12.3 and needs 13. "
    "Or the build has XPU, and finds no Intel GPU or no driver for it.",
)


def idiom():
    return torch.ones(2).to("xpu").sum()  # <- here


def fix():
    device = "xpu" if hasattr(torch, "xpu") and torch.xpu.is_available() else "cpu"
    return torch.ones(2).to(device).sum()
