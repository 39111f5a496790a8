"""buffer[indices] = values when the two differ in precision

Assigning to a slice casts the values, but assigning through a mask or a tensor of indices does not. Under
autocast a layer's output is float16 or bfloat16 while the buffer is float32, so code that ran in full
precision fails. The case casts the values itself.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, undefined

CASE = Case(
    sources=[
        "https://github.com/open-mmlab/mmdetection3d/issues/1842",
        "https://github.com/hiyouga/LlamaFactory/issues/3807",
        "https://github.com/hiyouga/LlamaFactory/issues/5943",
        "https://github.com/pytorch/pytorch/issues/63935",
    ],
    fix="Write buffer[indices] = values.to(buffer.dtype).",
    right=[1.0, 0.0, 1.0],
    expect={
        "<1.1": raises("RuntimeError", r"expected type torch\.FloatTensor but got torch\.HalfTensor"),
        ">=1.1,<1.3": raises(
            "RuntimeError", "and dtype Float but got (backend CPU|device cpu) and dtype Half"
        ),
        "==1.3.0": undefined(),  # it checks nothing, and reads the halves as floats
        ">=1.3.1,<1.6": raises("RuntimeError", "expected dtype Float but got dtype Half"),
        ">=1.6": raises("RuntimeError", "Index put requires the source and destination dtypes match"),
    },
    clues=[r"Index put|\] = "],
    needs_clue=True,
    other_causes="Any two dtypes give it, such as float64 values from NumPy. The fix is the same.",
    devices=["cpu"],
)


def idiom():
    buffer, values = torch.zeros(3), torch.ones(2).half()
    buffer[torch.tensor([0, 2])] = values  # <- here
    return buffer


def fix():
    buffer, values = torch.zeros(3), torch.ones(2).half()
    buffer[torch.tensor([0, 2])] = values.to(buffer.dtype)
    return buffer
