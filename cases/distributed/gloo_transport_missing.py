"""A gloo process group on a build that lacks gloo's transport

gloo talks through a transport that is chosen when torch is compiled. People meet a build without one on
Windows, with torch 2.8.0 and the nightlies before it. The case asks a Linux build for UV, the transport of
Windows and macOS.
"""

import os

import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, raises, works

CASE = Case(
    sources=[
        "https://github.com/RVC-Boss/GPT-SoVITS/issues/2626",
        "https://github.com/IAHispano/Applio/issues/1019",
        "https://github.com/pytorch/pytorch/pull/58996",
    ],
    fix="Leave GLOO_DEVICE_TRANSPORT unset. If it fails even so, install another release of torch, or create "
    "no process group when there is only one process.",
    right=1,
    expect={
        "<1.9": works(),  # these do not read the variable once torch is imported
        ">=1.9": raises("RuntimeError", r"makeDeviceFor(Interface|Hostname)\(\): unsupported gloo device"),
    },
    fix_works_on=">=1.0.1",
    needs=["linux"],
    devices=["cpu"],
)


def size_of_new_group(folder):
    distributed.join_group_of_one(folder)
    return dist.get_world_size()


def idiom(folder):
    os.environ["GLOO_DEVICE_TRANSPORT"] = "UV"
    return size_of_new_group(folder)  # <- here


def fix(folder):
    os.environ.pop("GLOO_DEVICE_TRANSPORT", None)
    return size_of_new_group(folder)
