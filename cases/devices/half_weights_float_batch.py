"""A batch and a layer in different precisions

Linear layers, convolutions and norms do not promote types. Weights in float16 or bfloat16 refuse a float32
batch, and the other way round. CUDA autocast hides that, so it often shows only on the CPU or on MPS.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/ultralytics/yolov5/issues/101",
        "https://github.com/dpfried/incoder/issues/5",
        "https://github.com/shunk031/training-free-structured-diffusion-guidance/issues/10",
        "https://github.com/zjukg/KoPA/issues/11",
        "https://github.com/hpcaitech/ColossalAI/issues/6169",
        "https://github.com/Stability-AI/generative-models/issues/107",
        "https://github.com/cientgu/InstructDiffusion/issues/22",
        "https://github.com/Mikubill/sd-webui-controlnet/issues/1267",
        "https://github.com/akatz-ai/ComfyUI-Depthflow-Nodes/issues/12",
        "https://github.com/unslothai/unsloth/issues/7224",
    ],
    fix="Give both one dtype: model.float() on the CPU, and batch.to(next(model.parameters()).dtype) or "
    "autocast on a GPU.",
    right=[1, 1, 2, 2],
    expect={
        "<1.7": raises(
            "RuntimeError",
            r"Input type \(torch\.(Float|Half)Tensor\) and weight type \(torch\.(Float|Half)Tensor\)",
        ),
        ">=1.7,!=1.10": raises("RuntimeError", "expected scalar type Float but found Half"),
        "==1.10": raises("RuntimeError", "Expected out tensor to have dtype c10::Half, but got float"),
    },
    reported=[
        r"Input type \(torch\.cuda\.(Float|Half)Tensor\) and weight type \(torch\.cuda\.(Float|Half)Tensor\)",
        r"Input type \(float\) and bias type \((struct )?c10::Half\)",
        r"Input type \(c10::(Half|BFloat16)\) and bias type \((float|c10::Half)\)",
        "mat1 and mat2 must have the same dtype, but got Float and (Half|BFloat16)",
        "expected mat1 and mat2 to have the same dtype, but got: (float != )?(struct )?c10::(Half|BFloat16)",
        r"input types 'tensor<\w+xf16>' and 'tensor<\w+xf32>' are not broadcast compatible",
        r"input types 'tensor<\w+xf32>' and 'tensor<\w+xf16>' are not broadcast compatible",
        "expected scalar type (Half|BFloat16) but found (Float|Half|BFloat16)",
        "expected scalar type Float but found BFloat16",
        "mat1 and mat2 must have the same dtype, but got (Half|BFloat16) and (Float|Half|BFloat16)",
        r"Input type \(MPS(Float|Half|BFloat16)Type\) and weight type \(MPS(Float|Half|BFloat16)Type\)",
        r"Input type \(CUDABFloat16Type\) and weight type \(torch\.cuda\.(Float|Half)Tensor\)",
        r"Input type \(torch\.cuda\.(Float|Half)Tensor\) and weight type \(CUDABFloat16Type\)",
        r"Input type \((float|c10::Half)\) and bias type \((struct )?c10::BFloat16\)",
        r"Input type \(struct c10::(Half|BFloat16)\) and bias type \((float|struct c10::)",
        r"'mps\.\w+' op requires the same element type for all operands and results",
        r"Input type \(XPU(Float|Half|BFloat16)Type\) and weight type \(XPU(Float|Half|BFloat16)Type\)",
        "expected self and source to have same dtypes but got (Float and (Half|BFloat16)|(Half|BFloat16) "
        "and Float)",
        "scalar type (Float but got scalar type Half|Half but got scalar type Float) for argument",
        "self and mat2 must have the same dtype, but got (Float and (Half|BFloat16)|(Half|BFloat16) and "
        "(Float|Half|BFloat16))",
    ],
    other_causes="Under autocast, an extension's kernel that takes only float32 is given float16.",
    devices=["cpu"],
)


def idiom():
    model, batch = torch.nn.Conv2d(1, 1, 1, bias=False).half(), torch.ones(1, 1, 2, 2)
    return model(batch).shape  # <- here


def fix():
    model, batch = torch.nn.Conv2d(1, 1, 1, bias=False).half(), torch.ones(1, 1, 2, 2)
    return model.float()(batch).shape
