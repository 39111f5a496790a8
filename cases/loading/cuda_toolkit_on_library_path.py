"""An older CUDA toolkit on the library path

torch brings its own CUDA libraries, but LD_LIBRARY_PATH can go before them. One library then comes from the
machine's toolkit, and lacks what the others call. The case uses an empty stand-in for the toolkit's
libnvJitLink.
"""

import os

from pytest_torchcompat.corpus import Case, loading, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/111469",
        "https://github.com/pytorch/pytorch/issues/134929",
        "https://github.com/infiniflow/ragflow/issues/4466",
        "https://github.com/hcnoh/gail-pytorch/issues/5",
        "https://github.com/zai-org/ChatGLM-6B/issues/921",
        "https://github.com/mattyamonaca/layerdivider/issues/45",
        "https://github.com/pytorch/pytorch/issues/157381",
        "https://github.com/pytorch/pytorch/issues/90692",
    ],
    fix="Take the toolkit's folder off LD_LIBRARY_PATH, or off PATH on Windows, or install the "
    "build of torch for the toolkit's version.",
    right=2.0,
    expect={
        "<1.13": unavailable("nvidia"),
        ">=1.13,<2.1": works(),
        ">=2.1,<2.6": raises("ImportError|OSError", "undefined symbol: _*nvJitLink"),
        ">=2.6": works(),
    },
    reported=[
        r"undefined symbol:? _*nvJitLink",
        r"symbol _*nvJitLink\w+,? version libnvJitLink",
        r"symbol:? cublasLt\w+,? version libcublasLt\.so",
        r"WinError 127\].{0,300}torch[/]?lib[/]?cu(blas|sparse|solver)\w*\.dll",
        r"libtorch\w*\.so: (undefined symbol:|symbol) cu\w+,? version libcu(pti|sparse|blas|dart|solver)\.so",
    ],
    other_causes="The nvidia-* packages in the environment are of mixed versions, or conda's cudatoolkit "
    "lies beside them.",
    needs_modules=["nvidia"],
    needs_compiler=True,
    needs=["linux", "with-cuda", "wheel"],
    devices=["cpu"],
    cost=1,
)


def idiom(folder):
    for major in (12, 13):
        loading.build(folder / f"libnvJitLink.so.{major}")
    os.environ["LD_LIBRARY_PATH"] = str(folder)
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, in a process that was started without that folder."""
    return loading.use_torch()
