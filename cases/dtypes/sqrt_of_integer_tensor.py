"""sqrt(), exp() or log() of an integer tensor on an older torch

torch.tensor(64) and torch.arange(n) are integers. Newer releases give a float result for them, as NumPy
does. Older ones have no kernel.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/paulcjh/gpt-j-6b/issues/4",
        "https://github.com/BlinkDL/RWKV-LM/issues/2",
        "https://github.com/lucidrains/DALLE-pytorch/issues/102",
        "https://github.com/ar4/deepwave/issues/16",
    ],
    fix="Call .float() on the tensor first, or upgrade torch.",
    right=8.0,
    expect={
        "<1.1": raises("RuntimeError", r"\"sqrt\" not implemented for 'torch\.LongTensor'"),
        ">=1.1,<1.8": raises("RuntimeError", "sqrt_vml_cpu not implemented for 'Long'"),
        ">=1.8": works(),
    },
    reported=[
        "(exp|log)_vml_cpu not implemented for 'Long'",
        r"\"exp\" not implemented for 'torch\.LongTensor'",
        r"_th_(floor|ceil|round|sqrt|log|exp)\w* (not supported on \w+Type for|is not implemented for "
        r"type torch\.(cuda\.)?) ?(Long|Int)",
        "'(floor|ceil|round|sqrt|log|exp)_(vml_cpu|cuda)' not implemented for '(Long|Int)'",
    ],
    devices=["cpu"],
)


def idiom():
    return torch.sqrt(torch.tensor(64))  # <- here


def fix():
    return torch.sqrt(torch.tensor(64).float())
