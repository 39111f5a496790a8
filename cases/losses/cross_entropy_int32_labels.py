"""Labels from NumPy on Windows, given to cross entropy

Before NumPy 2 the default integer on Windows is int32, and elsewhere int64. Cross entropy refuses int32
classes, so a script that trains on Linux fails on Windows. The case makes int32 labels itself.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/meta-pytorch/torchtune/issues/981",
        "https://github.com/SeldonIO/alibi-detect/issues/411",
        "https://github.com/dragen1860/MAML-Pytorch/issues/45",
        "https://github.com/patrickloeber/pytorch-chatbot/issues/17",
        "https://github.com/rasbt/machine-learning-book/issues/192",
    ],
    fix="Call .long() on the labels, or make the array with dtype=np.int64.",
    right=0.69315,
    expect={
        "<1.4": raises("RuntimeError", "scalar type Long but got scalar type Int for argument #2 'target'"),
        ">=1.4,<2.12": raises("RuntimeError", "expected scalar type Long but found Int"),
        ">=2.12": raises("RuntimeError", "expected target dtype to be Long or Byte, but got Int"),
    },
    reported=["\"nll_loss_forward_reduce_cuda_kernel_2d_index\" not implemented for 'Int'"],
    other_causes="Other operators that take only int64 indices give it too. The fix is the same.",
    devices=["cpu"],
)


def idiom():
    logits, labels = torch.zeros(1, 2), torch.tensor([1], dtype=torch.int32)
    return torch.nn.functional.cross_entropy(logits, labels)  # <- here


def fix():
    logits, labels = torch.zeros(1, 2), torch.tensor([1], dtype=torch.int32)
    return torch.nn.functional.cross_entropy(logits, labels.long())
