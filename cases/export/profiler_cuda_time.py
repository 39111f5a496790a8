"""cuda_time_total on the profiler's averages

2.4 renamed the profiler's cuda_* figures to device_*. Single events kept some of the old names with a
warning, but the rows that key_averages() gives lost them at once.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/123247",
        "https://github.com/pyg-team/pytorch_geometric/pull/9616",
    ],
    fix="Read device_time_total, self_device_time_total and device_memory_usage, "
    "falling back on the cuda_ names before 2.4.",
    right=0,
    expect={
        "<2.4": works(),
        ">=2.4": raises(
            "AttributeError",
            "'FunctionEventAvg' object has no attribute '(self_)?cuda_(time_total|memory_usage)'",
        ),
    },
    reported=["`(self_)?cuda_(time_total|memory_usage)` is deprecated. Use `(self_)?device_"],
    devices=["cpu"],
    may_be_written_as=["_.cuda_time_total"],
)


def first_row():
    with torch.autograd.profiler.profile() as profile:
        torch.ones(2).sum()
    return profile.key_averages()[0]


def idiom():
    row = first_row()
    return row.cuda_time_total  # <- here


def fix():
    row = first_row()
    return row.device_time_total if hasattr(row, "device_time_total") else row.cuda_time_total
