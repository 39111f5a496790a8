"""A batch left on the CPU reaches an operator that has only a CUDA kernel

Moving a model does not move the batches that a loader yields. An extension's operator that was written
for CUDA alone then refuses them: in the report through its own check, "xyz1 must be a CUDA tensor", and
here through torch's dispatcher. Without a GPU the model lives on the meta device, which has shapes only.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/justanhduc/graphx-conv/issues/11",
        "https://github.com/txchen-USTC/MiM-ISTD/issues/14",
        "https://github.com/facebookresearch/detectron2/issues/624",
        "https://github.com/AnswerDotAI/ModernBERT/issues/152",
        "https://github.com/jy-yuan/KIVI/issues/24",
    ],
    fix="Move each batch to the model's device: batch.to(next(model.parameters()).device).",
    right=[4],
    expect={
        "<1.12": unavailable("No module named 'torch.library'"),
        ">=1.12": raises("NotImplementedError", r"Could not run '\S+' with arguments from the 'CPU' backend"),
    },
    reported=[
        r"Expected \w+\.is_cuda\(\) to be true, but got false",
        r"Pointer argument \(at \d+\) cannot be accessed from Triton",
        r"[\w)] must be (a CUDA tensor|on CUDA)",
        r"(Error: Not|\w is not) implemented on (the )?CPU",
        "implementation for device (cpu|mps)(:0)? not found",
        r"(Error:|PyTorch\.) CPU (version )?(is )?not (supported|implemented)",
    ],
    other_causes="The model itself is on the CPU, or was offloaded there, and the extension cannot run "
    "without a GPU. Triton also says this of a tensor on another GPU than the current one: "
    "call it under torch.cuda.device(tensor.device).",
)


def model_and_extension(device):
    from torch.library import Library

    extension = Library("chamfer", "DEF")
    extension.define("distance(Tensor xyz1) -> Tensor")
    extension.impl("distance", lambda xyz1: xyz1.norm(dim=1), "CUDA")
    # 1.13 alone does not fall through from autograd to the meta kernel.
    for key in ["Meta", "AutogradMeta"] if torch.__version__.startswith("1.13") else ["Meta"]:
        extension.impl("distance", lambda xyz1: xyz1.new_empty(xyz1.shape[0]), key)
    return torch.nn.Linear(3, 3, device=device if device.type == "cuda" else "meta"), extension


def idiom(device):
    _model, _extension = model_and_extension(device)
    batch = torch.ones(4, 3)
    return torch.ops.chamfer.distance(batch).shape  # <- here


def fix(device):
    model, _extension = model_and_extension(device)
    batch = torch.ones(4, 3).to(next(model.parameters()).device)
    return torch.ops.chamfer.distance(batch).shape
