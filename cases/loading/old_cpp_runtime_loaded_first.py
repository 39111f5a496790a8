"""An older C++ runtime that is loaded before torch

A process has one C++ runtime, the first to be loaded. It may come from an old system, from conda, or on
Windows from PyQt, and be too old for torch or an extension. On Windows this is common from torch 2.9, as a
failure to initialize c10.dll. The case loads a stand-in for an old libstdc++.
"""

import ctypes

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/nagadomi/nunif/issues/701",
        "https://github.com/JiaxinWang123/StoManager1/issues/50",
        "https://github.com/pytorch/pytorch/issues/169429",
        "https://github.com/XiaoGu-G2020/DeltaForceMarketBot/issues/46",
        "https://github.com/pytorch/pytorch/issues/87279",
        "https://github.com/NVIDIA/DALI/issues/4369",
        "https://github.com/RenYurui/PIRender/issues/21",
        "https://github.com/buaacyw/MeshAnything/issues/20",
    ],
    fix="Import torch before PyQt and other compiled packages, and update the runtime: the Visual "
    "C++ Redistributable on Windows, or libstdc++ on Linux (libstdcxx-ng from conda-forge, in "
    "conda).",
    right=2.0,
    expect={
        "*": raises(
            "ImportError|OSError",
            r"version .?(GLIBCXX|CXXABI)_[\d.]+'? not found "
            r"\(required by \S*(torch/(lib/lib|_C)|nvidia/\w+/lib/lib)",
        )
    },
    reported=[
        r"WinError 1114\].{0,300}(torch[/]?lib[/]?(?!cu|site)[\w.-]+|c10)\.dll",
        r"initialization routine failed\. Error loading .{0,240}(c10|torch_python)\.dll",
        r"version .?(GLIBCXX|CXXABI)_[\d.]+'? not found "
        r"\(required by \S*(torch_extensions|flash_attn\w*_cuda)",
    ],
    other_causes="On Windows, any other fault while a DLL starts up gives error 1114 too.",
    needs_compiler=True,
    needs=["wheel"],
    devices=["cpu"],
)


def old_runtime(folder):
    (folder / "versions").write_text("GLIBCXX_3.4 {};")
    return loading.build(folder / "libstdc++.so.6", "", f"-Wl,--version-script={folder / 'versions'}")


def torch_last(runtime):
    ctypes.CDLL(runtime)
    return loading.use_torch()


def torch_first(runtime):
    import torch

    ctypes.CDLL(runtime)
    return loading.use_torch()


def idiom(folder):
    runtime = old_runtime(folder)
    return loading.in_new_process(torch_last, runtime)  # <- here


def fix(folder):
    return torch_first(old_runtime(folder))
