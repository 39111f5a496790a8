"""Another cuDNN than the one that torch brings

A cuDNN on the library path, or one that another framework has loaded, can take the place of torch's. torch
refuses an older one, and parts of two versions do not load together. The case uses a stand-in that only
states a version.
"""

import ctypes

from pytest_torchcompat.corpus import Case, loading, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/audiocraft/issues/186",
        "https://github.com/gladiaio/gladia/issues/928",
        "https://github.com/wenet-e2e/wetts/issues/177",
        "https://github.com/ultralytics/ultralytics/issues/10203",
        "https://github.com/bmaltais/kohya_ss/issues/486",
        "https://github.com/haofanwang/inswapper/issues/13",
        "https://github.com/pytorch/pytorch/issues/185512",
    ],
    fix="Take the other cuDNN off LD_LIBRARY_PATH, or off PATH on Windows, and import torch "
    "before other frameworks. If nvidia-cudnn-* was changed, reinstall torch.",
    right=True,
    expect={
        "<1.13": unavailable("nvidia"),
        ">=1.13": raises("RuntimeError", "cuDNN version incompatibility: PyTorch was compiled"),
    },
    reported=[
        r"libcudnn_\w+\.so\.\d: (undefined symbol:|symbol) \w{1,400},? version libcudnn_",
        r"WinError 127\].{0,300}torch[/]?lib[/]?cudnn\w*\.dll",
        r"procedure could not be found\. Error loading .{0,240}torch[/]?lib[/]?cudnn\w*\.dll",
        "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH",
    ],
    needs_modules=["nvidia"],
    needs_compiler=True,
    needs=["linux", "with-cuda", "wheel"],
    devices=["cpu"],
    cost=1,
)


SOURCE = """
unsigned long cudnnGetVersion(void) { return 7000; }
int cudnnGetProperty(int part, int* value) { *value = part ? 0 : 7; return 0; }
"""


def has_cudnn(*preloaded):
    for library in preloaded:
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    import torch

    return torch.backends.cudnn.version() > 0


def idiom(folder):
    older = loading.build(folder / "libcudnn.so.7", SOURCE)
    return loading.in_new_process(has_cudnn, older)  # <- here


def fix():
    return has_cudnn()
