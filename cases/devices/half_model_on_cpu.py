"""A float16 model run on the CPU

Checkpoints are often loaded in half precision for a GPU, and then end up on the CPU. Older releases lack
float16 CPU kernels for some of linear layers, convolutions and layer norm, and the first such layer fails.
The one for linear layers, which is measured here, came and went before it stayed.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/zai-org/VisualGLM-6B/issues/30",
        "https://github.com/facebookresearch/flores/issues/30",
        "https://github.com/Vchitect/Latte/issues/61",
        "https://github.com/Sharpiless/Yolov5-deepsort-inference/issues/35",
        "https://github.com/pkuliyi2015/sd-webui-stablesr/issues/13",
        "https://github.com/pytorch/pytorch/issues/89366",
        "https://github.com/pytorch/pytorch/issues/142368",
        "https://github.com/pytorch/pytorch/issues/54774",
        "https://github.com/Vchitect/Latte/issues/23",
        "https://github.com/open-mmlab/mmdetection/issues/2951",
        "https://github.com/pytorch/vision/issues/2833",
        "https://github.com/pytorch/pytorch/issues/23377",
        "https://github.com/AlizerUncaged/desktop-waifu/issues/179",
        "https://github.com/Comfy-Org/ComfyUI-Manager/issues/618",
    ],
    fix="Call model.float() when the device is the CPU. If a GPU was meant, "
    "find out why the model is not on it.",
    right=[1, 2],
    expect={
        "<1.1": raises("RuntimeError", r"th_addmm is not implemented for type torch\.HalfTensor"),
        ">=1.1,<1.7": raises("RuntimeError", "_th_addmm not supported on CPUType for Half"),
        ">=1.7,<1.12": works(),
        ">=1.12,<2.2": raises("RuntimeError", "\"addmm_impl_cpu_\" not implemented for 'Half'"),
        ">=2.2": works(),
    },
    devices=["cpu"],
    reported=[
        "\"LayerNormKernelImpl\" not implemented for 'Half'",
        "\"slow_conv2d_cpu\" not implemented for 'Half'",
        "\"(upsample_nearest2d_channels_last|compute_indices_weights_nearest)\" not implemented for 'Half'",
        "softmax_lastdim_kernel_impl\" not implemented for 'Half'",
        "_cpu\" not implemented for 'Half'",
        r"Pipelines loaded with `\w*dtype=torch\.float16` cannot run with `cpu` device",
        "\"unfolded2d_(copy|acc)\" not implemented for 'Half'",
        r"_th_\w+ not supported on CPUType for Half",
        r"'(?!bitwise|[lr]shift|linalg|inverse)\w*(CPU|vml|mkl|KernelImpl|_cpu_|channels_last)\w*' "
        "not implemented for 'Half'",
        "not supported on CPUType for Half",
        "FP16 is not supported on CPU",
        r"mixed dtype \(CPU\): expect parameter to have scalar type of Float",
        r"_th_\w+ is not implemented for type torch\.HalfTensor",
        r"'compute_ind\w+' not implemented for 'Half'",
        "not implemented for [Hh]alf on CPU",
    ],
)


def idiom():
    model, x = nn.Linear(2, 2).half(), torch.ones(1, 2).half()
    return model(x).shape  # <- here


def fix():
    model, x = nn.Linear(2, 2).half(), torch.ones(1, 2).half()
    return model.float()(x.float()).shape
