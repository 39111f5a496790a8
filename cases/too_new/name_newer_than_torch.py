"""A name that a later release of torch added

Code that was written on a newer torch uses a function, module or keyword that the installed one does not have
yet, in torch or in the torchvision or torchaudio that goes with it. Libraries often do so without raising
their minimum version. The case uses torch.nansum.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/lm-sys/FastChat/issues/2809",
        "https://github.com/HKUNLP/icl-ceil/issues/1",
        "https://github.com/tencent-ailab/IP-Adapter/issues/41",
        "https://github.com/huggingface/accelerate/pull/3394",
        "https://github.com/DevinKreuzer/SAN/issues/5",
        "https://github.com/YuanGongND/ast/issues/68",
        "https://github.com/hiyouga/LlamaFactory/issues/2986",
        "https://github.com/huggingface/peft/pull/1630",
        "https://github.com/KevinMusgrave/pytorch-metric-learning/issues/67",
        "https://github.com/pytorch/pytorch/issues/5729",
        "https://github.com/pytorch/pytorch/issues/15375",
        "https://github.com/deepspeedai/DeepSpeed/issues/7514",
        "https://github.com/sovit-123/fasterrcnn-pytorch-training-pipeline/issues/119",
        "https://github.com/bzantium/pytorch-admm-pruning/issues/1",
    ],
    fix="Upgrade torch to a release that has the name, or pin the package that uses it to an older version.",
    right=1.0,
    expect={"<1.7": raises("AttributeError", "module 'torch' has no attribute 'nansum'"), ">=1.7": works()},
    other_causes="The object is another library's of that name, or this build of torch leaves the part out.",
    reported=[
        r"Error: [^:]{0,100}[Rr]equires? (Py|py)?[Tt]orch (version)? >= v?[12]\.\d(?![\w.]{0,8},<)",
        r"Error: [^:]{0,100}[Rr]equires? (Py)?[Tt]orch [12]\.[\d.]+ or (later|newer|higher|above)",
        r"requires PyTorch [\d.]+, to use it, please upgrade PyTorch",
        r"FSDP2? requires PyTorch >= \d",
        r"'torch\.dtype' object has no attribute 'itemsize'",
        r"where\(\) missing 2 required positional arguments?: 'input', 'other'",
        r"Can't get attribute '_rebuild_(tensor_v2|parameter)' on <module 'torch\._utils'",
        "name '_disable_dynamo_if_unsupported' is not defined",
        r"Error: [^:]{0,100}(Py)?[Tt]orch (version)? (>= v?[12]\.[\d.]+|[12]\.[\d.]+ or "
        r"(later|newer|higher|above)) is required",
        r"torchvision/models/.{0,300}__init__\(\) got an unexpected keyword argument 'weights'",
        r"can't convert np\.ndarray of type numpy\.bool_",
        r"Unexpected optimization option \S{1,80}, known options are",
        "Unrecognized CachingAllocator option",
        "'super' object has no attribute '__torch_dispatch__'",
    ],
)


def idiom(device):
    return torch.nansum(torch.tensor([1.0, float("nan")], device=device))  # <- here


def fix(device):
    values = torch.tensor([1.0, float("nan")], device=device)
    return values[~torch.isnan(values)].sum()
