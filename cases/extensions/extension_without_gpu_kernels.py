"""An extension that was built with its CPU kernels only

Many setup scripts leave out the CUDA sources when they find no GPU or toolkit, and the install succeeds. The
first tensor on a GPU is then refused: in the reports by the extension's own check, and here by torch's
dispatcher. The meta device stands in for the GPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/detectron2/issues/3898",
        "https://github.com/JialeCao001/D2Det-mmdet2.1/issues/4",
        "https://github.com/rusty1s/pytorch_scatter/issues/312",
        "https://github.com/open-mmlab/mmdetection/issues/7788",
        "https://github.com/longzw1997/Open-GroundingDino/issues/7",
        "https://github.com/open-mmlab/mmcv/issues/204",
        "https://github.com/NVIDIA/apex/issues/499",
        "https://github.com/pyg-team/pytorch_geometric/issues/478",
        "https://github.com/facebookresearch/detectron2/issues/538",
        "https://github.com/facebookresearch/maskrcnn-benchmark/issues/614",
        "https://github.com/facebookresearch/grid-feats-vqa/issues/18",
        "https://github.com/cszyzhang/riconv2/issues/5",
        "https://github.com/nerfstudio-project/gsplat/issues/539",
        "https://github.com/vllm-project/vllm/issues/10003",
    ],
    fix="Install the extension's wheel for this torch and CUDA. Or delete its build folder and rebuild with "
    "CUDA_HOME set, FORCE_CUDA=1 and pip's --no-cache-dir --no-build-isolation.",
    right=[3],
    expect={
        "<1.12": unavailable("No module named 'torch.library'"),
        ">=1.12": raises("NotImplementedError", "cpu_only_ops::box_area"),
    },
    fix_works_on=">=1.12",
    reported=[
        r"_impl: implementation for device cuda:\d+ not found",
        r"Failed to load custom C\+\+ ops\. Running on CPU mode Only",
        r"No module named '(fused_layer_norm_cuda|torch_scatter\.scatter_cuda)'",
        "from (detectron2|maskrcnn_benchmark) import _C.{0,60}cannot import name '?_C",
        r"No module named '(?![\w.]*(cupy|numba|onnx))[\w.]{1,60}_cuda'",
        "cannot import name 'csrc' from 'gsplat'",
        r"'_OpNamespace' '_\w*C\w*' object has no attribute",
        "([Nn]ot compiled with|compiled without) (GPU|CUDA) support",
        "not implemented for CPU ONLY build",
        "Device API (gpu|cuda) is not enabled",
        "DGLError.{0,160}does not support cuda device",
        r"NameError: name '(_C|_ext|(?!use|is_|no_|has|with|to_|on_|enable)\w+_\w+_cuda\w{0,8}|\w+_ops)' "
        "is not defined",
        r"No module named '(?!torch\.)[\w.]{1,80}\._(ext|C)[.']",
        "cannot import name '_C' from '(?!torch')",
        r"has no attribute '\w+_(forward|backward)_cuda",
        "'NoneType' object has no attribute 'c(de)?quantize_",
        r"find_spec\(.{0,160}'NoneType' object has no attribute 'origin'",
        r"No such operator (?!torchvision|image|aten|torch_(sparse|scatter|cluster|spline))\w+::",
        r"\.is_cpu\(\) INTERNAL ASSERT FAILED(?!.{0,240}must be CPU tensor)",
        r"cannot import name '(?!use|is_|no_|has|with|to_|on_|enable|check|get_|set_|require)\w+_(cuda"
        "|ext)' from '(?!torch[.']|distutils|setuptools|Cython)",
        "CUDA extension not installed",
    ],
    other_causes="GroundingDINO gives its warning whenever its extension fails to import, for any reason. "
    "mmcv-lite, mmcv 1.x without -full, and apex without --cuda_ext compile nothing at all. "
    "If _C cannot be imported, it was never built for this Python, or a folder of sources "
    "hides the installed package.",
    devices=["cpu"],
)


def install(keys):
    from torch.library import Library

    library = Library("cpu_only_ops", "DEF")
    library.define("box_area(Tensor sides) -> Tensor")
    for key in keys:
        library.impl("box_area", lambda sides: sides.new_ones(sides.shape[0]), key)
    return library


def idiom():
    _library = install(["CPU"])
    sides = torch.ones(3, 2, device="meta")
    return torch.ops.cpu_only_ops.box_area(sides).shape  # <- here


def fix():
    # 1.13 alone does not fall through from autograd to the meta kernel.
    _library = install(
        ["CPU", "Meta", "AutogradMeta"] if torch.__version__.startswith("1.13") else ["CPU", "Meta"]
    )
    sides = torch.ones(3, 2, device="meta")
    return torch.ops.cpu_only_ops.box_area(sides).shape
