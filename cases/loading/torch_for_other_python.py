"""A torch whose compiled module this Python cannot find

The name of the file behind torch._C holds the version of Python that it was built for. Another Python
passes it over, and finds nothing or a folder of type stubs. The case renames the file in a copy of torch.
"""

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/paperswithcode/galai/issues/43",
        "https://github.com/pytorch/pytorch/issues/62470",
        "https://github.com/pytorch/pytorch/issues/26526",
        "https://github.com/pytorch/pytorch/issues/574",
        "https://github.com/YassineYousfi/comma10k-baseline/issues/13",
    ],
    fix="Install torch with the Python that runs it, python -m pip install --force-reinstall "
    "torch, and take the packages of other Pythons off PYTHONPATH.",
    right=2.0,
    expect={
        "<1.6": raises("ModuleNotFoundError", r"No module named 'torch\._C'"),
        ">=1.6,<1.7": raises("ImportError", r"from 'torch\._C' \(unknown location\)"),
        ">=1.7": raises("ImportError", "Failed to load PyTorch C extensions"),
    },
    other_causes="Python was started in a clone of PyTorch, whose torch folder hides the installed one.",
    needs_compiler=True,
    devices=["cpu"],
)


def idiom(folder):
    module = next(loading.install_copy(folder).glob("_C.*.so"))
    module.rename(module.with_name("_C.cpython-36m-x86_64-linux-gnu.so"))
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
