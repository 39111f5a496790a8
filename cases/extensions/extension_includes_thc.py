"""An extension that includes THC/THC.h or TH/TH.h

TH and THC were the C libraries under early torch. Their operators moved to ATen and the headers went, so
older extensions no longer compile. The case includes TH, which needs no CUDA toolkit.
"""

from pytest_torchcompat.corpus import Case, extension, raises, works

CASE = Case(
    sources=[
        "https://github.com/CoinCheung/pytorch-loss/issues/36",
        "https://github.com/intchous/SmartText/issues/3",
        "https://github.com/StevenGrove/LearnableTreeFilterV2/issues/3",
        "https://github.com/hasanirtiza/Pedestron/issues/148",
        "https://github.com/yzqin/s4g-release/issues/5",
        "https://github.com/JialianW/TraDeS/issues/2",
        "https://github.com/donghao51/SimMMDG/issues/9",
        "https://github.com/MIC-DKFZ/medicaldetectiontoolkit/pull/16",
    ],
    fix="Include ATen/ATen.h and ATen/cuda/CUDAContext.h in their place, delete the THCState, "
    "and replace THCudaCheck with C10_CUDA_CHECK.",
    right=True,
    expect={"<1.11": works(), ">=1.11": raises("OSError", r"TH/TH\.h: No such file or directory")},
    reported=[
        r"THC/THC\w*\.(cu)?h(: No such file or directory|' file not found)",
        r"fatal error: THC/THC\.h",
        r"dentifier '(THCudaCheck|THArgCheck)' is undefined",
        r"'TH(C|Float|Double)\w{0,60}' (was not declared in this scope|does not name a type|is undefined)",
        r"THC/THC\.h['>] ?(fatal error|no such file)",
        r"incomplete type '(struct )?THC?\w{0,20}Tensor'",
        r"incomplete type 'THC?\w{0,20}Tensor \{",
    ],
    other_causes="On torch 1.10 or earlier, or with Lua Torch, the compiler lacks the include folder.",
    needs_compiler=True,
    devices=["cpu"],
    cost=3.5,
)


def idiom(folder):
    extension.build("#include <TH/TH.h>\n", folder / "pool.so")  # <- here
    return (folder / "pool.so").exists()


def fix(folder):
    extension.build("#include <ATen/ATen.h>\n", folder / "pool.so")
    return (folder / "pool.so").exists()
