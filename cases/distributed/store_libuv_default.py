"""The TCP store's server, which uses libuv by default

torch 2.4 made libuv the default server of the store behind torchrun, env:// and tcp://. Windows builds that
lack libuv then fail at start-up. Linux builds have it, so the case shows the changed default there. It
hands the store a socket on the loopback address, which the new server at first refused.
"""

import socket

import torch.distributed as dist

from pytest_torchcompat.corpus import Case, differs, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/cocktailpeanut/fluxgym/issues/302",
        "https://github.com/tanshuai0219/EDTalk/issues/24",
    ],
    fix="Set the environment variable USE_LIBUV=0 before init_process_group, and pass use_libuv=False to a "
    "TCPStore that you make. torchrun makes its own, so on Windows start a single process with plain python, "
    "or stay on torch 2.3. From 2.16 libuv is the only server.",
    right=False,
    expect={
        "<2.1": unavailable("incompatible constructor arguments"),
        ">=2.1,<2.4": works(),
        ">=2.4,<2.8": raises(
            "NotImplementedError",
            "The libuv TCPStore backend does not support initialization with an listen fd",
        ),
        ">=2.8": differs(True),
    },
    reported=["use_libuv was requested but PyTorch was buil[dt] without libuv support"],
    fix_works_on=">=2.1,<2.16",
    needs=["linux|macos"],
    devices=["cpu"],
)


def serves_with_libuv(**options):
    listener = socket.socket()
    listener.bind(("127.0.0.1", 0))
    host, port = listener.getsockname()
    store = dist.TCPStore(host, port, 1, True, master_listen_fd=listener.detach(), **options)
    return getattr(store, "libuvBackend", False)


def idiom():
    return serves_with_libuv()  # <- here


def fix():
    return serves_with_libuv(use_libuv=False)
