"""inverse(), svd() or qr() of a float16 or bfloat16 matrix

The libraries behind torch's decompositions have no half precision, on the CPU or on CUDA. Mixed precision
hands them such a matrix, as the product of two others, so a model fails only once autocast is on. The case
casts the matrix itself.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/40427",
        "https://github.com/kornia/kornia/issues/649",
        "https://github.com/NVIDIA/apex/issues/887",
        "https://github.com/pytorch/pytorch/issues/98308",
        "https://github.com/HomebrewML/HeavyBall/issues/57",
    ],
    fix="Compute that step in float32, as in torch.inverse(matrix.float()), and convert the result back.",
    right=[[0.5, 0.0], [0.0, 0.5]],
    expect={
        "<1.2": raises("RuntimeError", "_th_getri_single (is not implemented|not supported).{0,20}Half"),
        ">=1.2,<1.11": raises("RuntimeError", "\"inverse_cpu\" not implemented for 'Half'"),
        ">=1.11,<1.13": raises("RuntimeError", "\"linalg_inv_out_cpu\" not implemented for 'Half'"),
        ">=1.13": raises("RuntimeError|NotImplementedError", r"Low precision dtypes not supported\. Got"),
    },
    reported=[
        "\"(inverse|lu|svd)_cuda\" not implemented for 'Half'",
        "(svd_cuda_gesvdjBatched|geqrf_cuda)'? not implemented for '?BFloat16",
        r"'(svd|geqrf)_c\w+' not implemented for 'Half'",
    ],
    devices=["cpu"],
)


def idiom():
    matrix = (2 * torch.eye(2)).half()
    return torch.inverse(matrix).float()  # <- here


def fix():
    matrix = (2 * torch.eye(2)).half()
    return torch.inverse(matrix.float())
