"""Building an extension with only part of the CUDA toolkit

torch's CUDA headers include those of the runtime, cuBLAS and cuSPARSE. A runtime image lacks them, and so
does conda's package of nvcc alone. The case compiles with no toolkit on the include path.
"""

import os

from pytest_torchcompat.corpus import Case, extension, raises, require

CASE = Case(
    sources=[
        "https://github.com/microsoft/TRELLIS/issues/195",
        "https://github.com/facebookresearch/maskrcnn-benchmark/issues/685",
        "https://github.com/MVIG-SJTU/AlphaPose/issues/522",
        "https://github.com/NVlabs/ODISE/issues/14",
        "https://github.com/pytorch/pytorch/issues/8329",
    ],
    fix="Install the whole toolkit of torch.version.cuda, with its -dev packages, and set "
    "CUDA_HOME to it. For a build without CUDA, put those includes behind a macro.",
    right=True,
    expect={
        "*": raises(
            "OSError", r"fatal error: (cuda(_runtime\w*)?|cusparse|cublas\w+|cusolver\w+)\.h: No such file"
        )
    },
    reported=[
        r"fatal error C1083:.{0,60}'cuda(_runtime\w*)?\.h'",
        r"'cuda_runtime\w*\.h' file not found",
        "nv/target'?: No such file",
    ],
    clues=[
        r"torch[/]?include|(ATen|c10)[/]?cuda|CUDAContext|cpp_extension",
        "torch[/]?lib[/]?include",
        "nv/target",
    ],
    needs_clue=True,
    needs_compiler=True,
    devices=["cpu"],
)


SOURCE = """
#ifdef WITH_CUDA
#include <ATen/cuda/CUDAContext.h>
#endif
"""


def idiom(folder):
    require(not os.path.exists("/usr/include/cuda.h"), "a system with no CUDA headers of its own")
    extension.build("#define WITH_CUDA" + SOURCE, folder / "nms.so")  # <- here
    return (folder / "nms.so").exists()


def fix(folder):
    extension.build(SOURCE, folder / "nms.so")
    return (folder / "nms.so").exists()
