"""A torchvision that belongs to another release of torch

Each torchvision wheel holds operators compiled against one torch. When installing something else moves
torch, those no longer load, and torchvision fails as it registers or calls them. The case uses the
torchvision of torch 2.6.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, undefined, works

CASE = Case(
    sources=[
        "https://github.com/vladmandic/sdnext/issues/3531",
        "https://github.com/pytorch/vision/issues/1405",
        "https://github.com/pytorch/vision/issues/8985",
        "https://github.com/pytorch/vision/issues/7185",
        "https://github.com/bmaltais/kohya_ss/issues/2018",
        "https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/11343",
        "https://github.com/2kpr/ComfyUI-PMRF/issues/11",
        "https://github.com/castorini/howl/issues/34",
        "https://github.com/MuhammadMoinFaisal/YOLOv8-DeepSORT-Object-Tracking/issues/27",
        "https://github.com/pytorch/vision/pull/1976",
    ],
    fix="Install torch and torchvision in one command and from one index, so that they are a matching pair.",
    right=[0],
    expect={
        "<2.6": undefined(),
        "==2.6": works(),
        ">=2.7": raises("RuntimeError", "operator torchvision::nms does not exist"),
    },
    reported=[
        "No such operator torchvision::",
        r"Couldn't load custom C\+\+ ops\. This can happen if your PyTorch and torchvision",
        "partially initialized module 'torchvision'.{0,200} has no attribute 'extension'",
        "PyTorch and torchvision were compiled with different CUDA",
        "Could not run 'torchvision::\\w+' with arguments from the 'CUDA' backend",
        r"torchvision/?(_C|image)\S{0,40}\.so: undefined symbol",
        r"Could not find module \S*torchvision[/]?image\.pyd",
        r"No such operator image::",
        r"torchvision \d[\w.+]{2,30} (requires|has requirement) torch[=>]=[\w.+]{3,30}, "
        r"but you('ll)? have torch(?!.{300}|.{0,300}Error)",
        r"RuntimeError: Couldn't load custom C\+\+ ops",
        "Failed to register operator torchvision::",
        "Failed to load image Python extension:",
        "'_OpNamespace' '(image|torchvision)' object has no attribute",
        "object has no attribute nms:",
        "builtin cannot be used as a value:.{0,240}torchvision",
        r"torchvision::\w+ does not exist",
        "Cannot install .{0,80}torch(vision)?==.{0,80}torch(vision)?==.{0,80}conflicting dependencies",
    ],
    other_causes="The releases match, but one wheel is a CPU build and the other a CUDA build.",
    needs=["linux", "wheel"],
    devices=["cpu"],
    packages=["torchvision==0.21.0", "pillow"],
    fix_packages=["torchvision", "pillow", "requests"],
    fix_works_on=">=1.7",
)


def idiom():
    import torchvision  # <- here

    return torchvision.ops.nms(torch.tensor([[0.0, 0, 1, 1]]), torch.ones(1), 0.5)  # <- here


def fix():
    """The same lines, with the torchvision of this release."""
    return idiom()
