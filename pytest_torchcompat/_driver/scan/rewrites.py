"""What `--fix` rewrites. tests/driver/scan/test_rewrites.py runs both forms of each on real torch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class CallRewrite:
    old: str
    parameters: str  # the old function's, in order
    new: str
    arguments: Sequence[str]  # a parameter in braces stands for its argument
    when: Mapping[str, object] = field(default_factory=dict)  # the literal that a parameter must have
    defaults: Mapping[str, object] = field(default_factory=dict)
    first_result: str = ""  # the name of the old first result, where no other may be used
    is_single: bool = False  # the new function gives that result alone
    around: str = "{}"
    since: str = "1.0"  # where the table cannot tell that the new form works


def _eigh() -> list[CallRewrite]:
    """symeig read the upper triangle, and eigh reads the lower unless it is told otherwise."""
    return [
        CallRewrite(
            "torch.symeig",
            "input eigenvectors upper",
            "torch.linalg.eigh",
            ["{input}", *['UPLO="U"'] * upper],
            {"eigenvectors": has_vectors, "upper": upper},
            {"eigenvectors": False, "upper": True},
            first_result="" if has_vectors else "eigenvalues",
        )
        for has_vectors in (True, False)
        for upper in (True, False)
    ]


def _transforms() -> list[CallRewrite]:
    """The old functions kept complex numbers as pairs in a last dimension."""
    as_complex = "torch.view_as_complex({input}.clone(memory_format=torch.contiguous_format))"
    kinds = [("rfft", True, "rfftn", "{input}"), ("rfft", False, "fftn", "{input}")]
    kinds += [(name, True, f"{name}n", as_complex) for name in ("fft", "ifft")]
    return [
        CallRewrite(
            f"torch.{old}",
            "input signal_ndim normalized" + " onesided" * (old == "rfft"),
            f"torch.fft.{new.removesuffix('n') if count == 1 else new}",
            [given, *[f"dim={tuple(range(-count, 0))}"] * (count > 1), *['norm="ortho"'] * normalized],
            {"signal_ndim": count, "normalized": normalized, "onesided": onesided},
            {"normalized": False, "onesided": True},
            around="torch.view_as_real({})",
            since="1.8",
        )
        for old, onesided, new, given in kinds
        for count in (1, 2, 3)
        for normalized in (False, True)
    ]


CALLS = [
    *_eigh(),
    *_transforms(),
    CallRewrite(
        "torch.solve",
        "input A",
        "torch.linalg.solve",
        ["{A}", "{input}"],
        first_result="solution",
        is_single=True,
    ),
    CallRewrite("torch.qr", "input some", "torch.linalg.qr", ["{input}"], {"some": True}, {"some": True}),
    CallRewrite("torch.qr", "input some", "torch.linalg.qr", ["{input}", 'mode="complete"'], {"some": False}),
    CallRewrite(
        "torch.cholesky",
        "input upper",
        "torch.linalg.cholesky",
        ["{input}"],
        {"upper": False},
        {"upper": False},
    ),
    CallRewrite("torch.cholesky", "input upper", "torch.linalg.cholesky", ["{input}", "upper={upper}"]),
    CallRewrite("torch.matrix_rank", "input", "torch.linalg.matrix_rank", ["{input}"]),
]
# Only the name changes.
NAMES = {
    "torch._C.set_grad_enabled": "torch._C._set_grad_enabled",
    "torch._six.inf": 'float("inf")',
    "torch._six.string_classes": "(str, bytes)",
    "torch._six.int_classes": "int",
    "torch.nn.functional.upsample": "torch.nn.functional.interpolate",
    "torch.nn.utils.clip_grad_norm": "torch.nn.utils.clip_grad_norm_",
    "torch.nn.init.constant": "torch.nn.init.constant_",
}
# The statement that takes the place of `from ... import name`.
IMPORTS = {
    "torch._six.container_abcs": "import collections.abc as {name}",
    "torch._six.inf": "from math import inf as {name}",
    "torch._six.string_classes": "{name} = (str, bytes)",
    "torch._six.int_classes": "{name} = int",
    "torch._utils._accumulate": "from itertools import accumulate as {name}",
    "torch.tensor.Tensor": "from torch import Tensor as {name}",
    "torch.utils.data.dataset.T_co": "from torch.utils.data.dataset import _T_co as {name}",
}
# A keyword that keeps the old default.
ADDED_KEYWORDS = {"torch.linspace": "steps=100", "torch.meshgrid": 'indexing="ij"'}
# The same function for any device, which then comes first.
WITH_DEVICE = {
    "torch.cuda.amp.autocast": "torch.amp.autocast",
    "torch.cuda.amp.GradScaler": "torch.amp.GradScaler",
}
# It only printed each new rate.
DROPPED_KEYWORD = ("torch.optim.lr_scheduler", "verbose")
