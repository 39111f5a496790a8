"""An operator that MPS, or a sparse backend, does not have

torch picks a kernel by a tensor's device and layout, and only dense CPU and CUDA tensors have nearly all
of them. The case shows the gap with a sparse CPU tensor. The reports meet it on Apple's GPUs and DirectML.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/77764",
        "https://github.com/invoke-ai/InvokeAI/pull/232",
        "https://github.com/wenquanlu/HandRefiner/issues/25",
        "https://github.com/microsoft/DirectML/issues/414",
        "https://github.com/Comfy-Org/ComfyUI/issues/2044",
        "https://github.com/pytorch/pytorch/issues/134416",
        "https://github.com/pytorch/pytorch/issues/97109",
        "https://github.com/pytorch/pytorch/issues/143864",
        "https://github.com/pytorch/pytorch/issues/77754",
        "https://github.com/pytorch/pytorch/issues/154615",
        "https://github.com/pytorch/pytorch/issues/125098",
        "https://github.com/pytorch/pytorch/issues/94515",
        "https://github.com/intel/ipex-llm/issues/11666",
        "https://github.com/pytorch/pytorch/issues/90986",
        "https://github.com/pytorch/pytorch/issues/95734",
        "https://github.com/Plachtaa/VALL-E-X/issues/127",
        "https://github.com/alan-turing-institute/deepsensor/issues/42",
        "https://github.com/intel/torch-xpu-ops/issues/115",
        "https://github.com/invoke-ai/InvokeAI/issues/1021",
        "https://github.com/pytorch/pytorch/issues/127676",
        "https://github.com/pytorch/pytorch/issues/42288",
        "https://github.com/pytorch/pytorch/issues/101935",
        "https://github.com/continue-revolution/sd-webui-segment-anything/issues/105",
    ],
    fix="Run that step on a dense CPU tensor, with .cpu() or .to_dense(), or try a newer torch. For dense "
    "tensors on MPS, set PYTORCH_ENABLE_MPS_FALLBACK=1 before importing torch.",
    right=[1.0, 2.0],
    expect={
        "<1.1": raises("RuntimeError", r"is not implemented for type torch\.sparse\.FloatTensor"),
        ">=1.1,<1.4": raises("RuntimeError", r"cumsum.{0,60}Sparse|Sparse.{0,60}cumsum"),
        ">=1.4": raises(
            "RuntimeError|NotImplementedError",
            r"Could not run 'aten::[\w.]+' with arguments from the 'SparseCPU\w*' backend",
        ),
    },
    reported=[
        r"Could not run 'aten::[\w.]+' with arguments from the 'Sparse(MPS|CUDA|PrivateUse1)' backend",
        "Conv3D is not supported on MPS",
        "MPS does not support cumsum op with int64 input",
        r"Could not run 'aten::(?!empty)[\w.]+' with arguments from the '(MPS|XPU|PrivateUse1)' backend",
        r"Could not run 'quantized::[\w.]+' with arguments from the '(CUDA|QuantizedCUDA|MPS)' backend",
        "ConvTranspose 3D is not supported on MPS",
        r"MPS: Unsupported \w+ (padding mode|interpolation)",
        r"MPS does not support \S+ ops? with int64 input",
        r"MPS device does not support \w+ for non-float inputs",
        r"new\(\): expected key in DispatchKeySet\(.{0,120}\) but got: PrivateUse1",
        "Error: [^:']{1,80}(?<!loat16 is)(?<!loat16) not (currently |yet )?(supported|implemented) "
        "(on|for|by|in) (the )?(MPS|XPU)",
        "Error: MPS:? (device |backend )?(does not|doesn't) (currently |yet )?support "
        "(?!b?float|BFloat|complex)",
        "DispatchStub: (unsupported device type|missing kernel for) (xpu|mps)",
        r"Could not run 'aten::[\w.]+' with arguments from the 'Sparse(Csr)?(XPU|CsrMPS)' backend",
        r"module 'torch\.mps' has no attribute 'device'",
        r"Could not run 'quantized::[\w.]+' with arguments from the 'UNKNOWN_TENSOR_TYPE_ID' backend",
        r"Could not run 'aten::mkldnn_\w+' with arguments from the 'CUDA' backend",
        "is not current(ly)? implemented for the (MPS|XPU) device",
        "Adaptive pool MPS: ",
        r"is not currently supported on the \w{3} backend and will fall back to run on the CPU",
        "convolution_overrideable not implemented",
        r"Could not run '\w+' from the '(mps|xpu)\S{0,2}' device",
        "Cannot access storage of OpaqueTensorImpl",
        "Unknown device type (mps|xpu|xla) for Dlpack",
        "(MAGMA|LAPACK) library not found in compilation|requires compiling PyTorch with (LAPACK|MAGMA|MKL)",
        r"ATen not compiled with MKL support|without MKL\. PyTorch built with MKL",
        "does not have a sharding strategy registered",
        "are not supported on the MPS accelerator",
        r"ProcessGroup(NCCL|Gloo) does not support \w",
        "(natively starting from|only (supported|available) (on|from)|available only on|MPS (on|for)"
        r"|needs|added in) [mM]acOS[_ ]?1\d",
        "MPS: [^:]{1,80}(not|n't) (currently |natively )?support(?!ed for complex)",
        "is not currently supported with MPS|MPS supports tensors with dimensions <=",
        r"\w on (mps|MPS) (works only|only works)",
    ],
    other_causes="MPS has the operator, but not for this size or dtype. The fallback variable does not help "
    "there, so move that step to the CPU. Intel's GPUs and DirectML lack operators too, and a model from "
    "torch's own quantization runs on the CPU. Some MPS operators need a newer macOS. Builds for Jetson and "
    "other ARM boards may lack MAGMA, LAPACK or MKL, and with them linear algebra or Fourier transforms. "
    "DTensor and each distributed backend have gaps of their own.",
    devices=["cpu"],
)


def idiom():
    counts = torch.ones(2).to_sparse()
    return counts.cumsum(0)  # <- here


def fix():
    counts = torch.ones(2).to_sparse()
    return counts.to_dense().cumsum(0)
