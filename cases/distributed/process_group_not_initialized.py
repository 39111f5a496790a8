"""get_world_size() in a script started without a launcher

Code written for several GPUs asks the default process group for its size or rank, directly or through a
DistributedSampler or SyncBatchNorm. Run as a single process, it never creates that group. The class of the
exception has changed several times, which matters to code that catches it.
"""

import torch.distributed as dist

from pytest_torchcompat.corpus import Case, raises

NO_GROUP = "Default process group has not been initialized"

CASE = Case(
    sources=[
        "https://github.com/megvii-model/YOLOF/issues/11",
        "https://github.com/zcablii/LSKNet/issues/54",
    ],
    fix="Guard distributed calls with dist.is_available() and dist.is_initialized(), and use plain "
    "BatchNorm in a single process. Or call init_process_group first.",
    right=1,
    expect={
        "<1.1": raises("RuntimeError", NO_GROUP),
        ">=1.1,<1.8": raises("AssertionError", "Default process group is not initialized"),
        ">=1.8,<2.2": raises("RuntimeError", NO_GROUP),
        ">=2.2": raises("ValueError", NO_GROUP),
    },
    reported=["environment variable (RANK|WORLD_SIZE|MASTER_ADDR) expected, but not set"],
    other_causes="If a variable such as RANK is not set, the script expects a launcher. Start it with "
    "torchrun, even for one GPU.",
    devices=["cpu"],
)


def idiom():
    return dist.get_world_size()  # <- here


def fix():
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1
