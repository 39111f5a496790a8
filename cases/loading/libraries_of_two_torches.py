"""Libraries of two builds of torch in one process

torch's libraries find each other by name. A file left by an earlier install, or a LibTorch on the library
path, has the same name and other contents. The case puts an empty libc10.so in a copy of torch.
"""

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/10234",
        "https://github.com/pytorch/pytorch/issues/13893",
        "https://github.com/pytorch/pytorch/issues/62650",
        "https://github.com/zeyad-mansour/lunar/issues/58",
        "https://github.com/rusty1s/pytorch_sparse/issues/283",
    ],
    fix="Take any LibTorch off LD_LIBRARY_PATH or PATH. Uninstall torch with both pip and conda, "
    "delete what is left of its folder, and install it once.",
    right=2.0,
    expect={
        "*": raises(
            "ImportError|OSError",
            r"torch/lib/lib(torch(_\w+)?|c10\w*|shm|caffe2\w*)\.so[.\d]*: "
            r"undefined symbol: _Z\w{0,8}(3c10|2at|6caffe2|TH)",
        )
    },
    expect_on={
        # Which of libc10's symbols is missed first depends on how the build was linked.
        "without-cuda": {
            "*": raises(
                "ImportError|OSError",
                r"torch/lib/lib(torch(_\w+)?|shm|caffe2\w*)\.so[.\d]*: "
                r"undefined symbol: (_Z\w{0,8}(3c10|2at|6caffe2|TH)|FLAGS_caffe2_|cpuinfo_isa)",
            )
        }
    },
    reported=[
        r"libtorch/lib/libtorch_python\.so: undefined symbol: _?Py",
        r"WinError 127\].{0,300}torch[/]?lib[/]?(torch|c10|caffe2|shm|fbgemm)\w*\.dll",
        r"'torch\._C\._distributed_c10d\.BackendType' has no attribute",
        r"cannot import name 'backend' from 'torch\.nn\.backends\.thnn'",
        r"WinError 127\]? Error loading \S{0,200}torch[/]?lib[/]?(torch|c10|caffe2|shm)",
    ],
    clues=[r"torch/lib/lib(torch(_\w+)?|c10\w*|shm|caffe2\w*)\.so[.\d]*: undefined symbol"],
    other_causes="The other copy is of a library that torch depends on, such as CUDA's or OpenMP's. Or "
    "Python is a pre-release that lacks a function.",
    needs_compiler=True,
    needs=["wheel"],
    devices=["cpu"],
)


def idiom(folder):
    library = loading.install_copy(folder) / "lib" / "libc10.so"
    library.unlink()
    loading.build(library)
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
