"""torch.distributed on a build that was compiled without it

The module always imports, but holds only the names whose C++ side was compiled. Builds for Jetson and for
ROCm on Windows, and early ones for Windows and macOS, have little more than is_available(). The case asks
for the MPI process group, which is left out of the ordinary wheels in the same way.
"""

import torch.distributed as dist

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/maskrcnn-benchmark/issues/280",
        "https://github.com/dusty-nv/jetson-containers/issues/315",
        "https://github.com/pytorch/pytorch/issues/31710",
        "https://github.com/pytorch/pytorch/issues/90895",
        "https://github.com/open-mmlab/mmfashion/issues/6",
        "https://github.com/facebookresearch/fairchem/issues/206",
        "https://github.com/CAMMA-public/SelfSupSurg/issues/6",
        "https://github.com/lyuwenyu/RT-DETR/issues/493",
    ],
    fix="Ask dist.is_available() before any other use of torch.distributed, imports of its submodules "
    "included. For distributed training, install a build that has it.",
    right=True,
    expect={"*": raises("AttributeError", r"module 'torch\.distributed' has no attribute 'ProcessGroupMPI'")},
    reported=[
        r"module 'torch\.distributed' has no attribute '(is_initialized|init_process_group)'",
        r"cannot import name 'get_world_size' from 'torch\.distributed'",
        r"No module named 'torch\._C\._distributed_c10d'",
        r"module 'torch\.distributed' has no attribute 'group'",
        "No rendezvous handler for (tcp|env)://",
        r"_c10d'; 'torch\._C' is not a package",
        r"module 'torch\.distributed' has no attribute '(ReduceOp|ProcessGroup|get_rank|get_world_size"
        "|barrier)'",
        r"cannot import name '(ProcessGroup|ReduceOp|Store)' from 'torch\.distributed'",
    ],
    devices=["cpu"],
)


def idiom():
    group_class = dist.ProcessGroupMPI  # <- here
    return callable(group_class)


def fix():
    has_mpi = dist.is_available() and dist.is_mpi_available()
    group_class = dist.distributed_c10d.ProcessGroupMPI if has_mpi else dist.ProcessGroupGloo
    return callable(group_class)
