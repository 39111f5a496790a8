"""A collective that does not finish, as a rank or a link is missing

A collective waits for every rank. One may never arrive: it has crashed, has run out of batches, or took a
branch such as `if rank == 0`. Or all arrive, and the link between the GPUs does not work, as with
peer-to-peer copies on many GeForce cards, or too little shared memory in a container. The case leaves a rank
out on gloo.
"""

import datetime

import torch

from pytest_torchcompat.corpus import Case, distributed, raises

CASE = Case(
    sources=[
        "https://github.com/huggingface/picotron_tutorial/issues/6",
        "https://github.com/NVIDIA/nccl/issues/473",
        "https://github.com/QwenLM/Qwen-VL/issues/447",
        "https://github.com/sgl-project/sglang/pull/531",
    ],
    fix="Look for an earlier error on the other ranks, and check that all make the same collective calls. If "
    "the very first one fails, suspect the link: run with NCCL_DEBUG=INFO, and try NCCL_P2P_DISABLE=1, "
    "NCCL_IB_DISABLE=1, NCCL_NVLS_ENABLE=0, or a larger --shm-size in Docker.",
    right=[2.0],
    expect={"*": raises("RuntimeError", r"Timed out waiting \d+ms for (recv|send) operation to complete")},
    reported=[
        "Watchdog caught collective operation timeout",
        r"ProcessGroupNCCL's watchdog got stuck for \d+ seconds",
        "Some NCCL operations have failed or timed out",
        r"NCCL [Ee]rror( \d)?: unhandled (system|cuda|CUDA) error",
        "peer access is not supported between these two devices",
        "Peer-to-peer access is unsupported on this platform",
        "doesn't support faster communication broadband via P2P or IB",
        r"Failed to bind NVLink SHARP \(NVLS\) Multicast memory",
        "NCCL error in:.{0,200}unhandled (cuda|system) error",
        "nccl(System|UnhandledCuda)Error",
    ],
    other_causes="A rank is only slow, as when it alone evaluates or saves: give init_process_group a longer "
    'timeout. NCCL\'s "unhandled cuda error" also comes from a GPU that is full, or too new for the build.',
    last_resort=True,
    needs=["linux"],  # it forks
    slow=True,
    devices=["cpu"],
)


def group_that_waits(seconds):
    """A second group, so that the short timeout does not apply to the start of the processes."""
    return torch.distributed.new_group([0, 1], timeout=datetime.timedelta(seconds=seconds))


def summed_loss(group):
    loss = torch.ones(1)
    torch.distributed.all_reduce(loss, group=group)
    return loss


def idiom(folder):
    with distributed.group_of_two(folder, rank=0, other=lambda: group_that_waits(60)):
        group = group_that_waits(2)
        return summed_loss(group)  # <- here


def fix(folder):
    with distributed.group_of_two(folder, rank=0, other=lambda: summed_loss(group_that_waits(60))):
        return summed_loss(group_that_waits(60))
