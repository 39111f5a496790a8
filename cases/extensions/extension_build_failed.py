"""An extension's build that ends with a summary, and not with its cause

torch passes the compiler's output on, and then raises an error of its own that only says that the build
failed. The cause stands further up, often by hundreds of lines.
"""

import os

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/deepspeedai/DeepSpeed/issues/629",
        "https://github.com/CharlesShang/DCNv2/issues/86",
        "https://github.com/lich99/ChatGLM-finetune-LoRA/issues/17",
        "https://github.com/dbolya/yolact/issues/589",
        "https://github.com/nv-tlabs/GET3D/issues/18",
        "https://github.com/deepspeedai/DeepSpeed/issues/1846",
        "https://github.com/gaocong13/Projective-Spatial-Transformers/issues/4",
        "https://github.com/rusty1s/pytorch_cluster/issues/229",
    ],
    fix='Find the first line with "error" above the summary, or explain the whole log. MAX_JOBS=1 and '
    "`pip install -v` keep that line in view. Most often the source is older than torch's C++ API, or the "
    "compiler or the CUDA toolkit does not fit torch.",
    right="deform_conv",
    expect={"*": raises("RuntimeError", "Error building extension '")},
    reported=[
        "Error compiling objects for extension",
        r"Command '\['ninja', '-v'[^\]]{0,40}\]' returned non-zero exit status|ninja: build stopped: "
        "subcommand failed",
        r"error: command '[^']{0,200}nvcc(\.exe)?' failed with exit (status|code)",
        r"Setting up PyTorch plugin '\w+'\.\.\. Failed",
        "'DeepSpeedCPUAdam' object has no attribute 'ds_opt_adam'",
        r"torch/?include\S{1,120}\.h(\(\d+\)|:\d+:\d+): error",
        r"Failed to build CUDA kernels for \w",
        "error LNK20(01|19):.{0,240}(at|c10|torch)::",
        r"TORCH_EXTENSION_NAME.{0,400}(clang|nvcc|gcc|g\+\+):? (fatal )?error",
        r"cpp_extension\.py.{0,400}codec can't decode byte",
        "VC environment is activated but DISTUTILS_USE_SDK is not set",
        r"(Caffe2|Torch)[\w/.]{0,40}cmake.{0,60}Failed to find nvToolsExt",
        r"error: (namespace '(std|thrust|cub)' has no member|identifier 'u?int\w+_t' is undefined)",
        "no instance of overloaded function 'atomicAdd'",
        "(Failed building wheel for|Failed to build) (torch[-_]?(sparse|scatter|cluster|spline)|mamba"
        "|causal|flash[-_]attn|detectron2|mmcv|pytorch3d|xformers|apex|diff[-_]gaussian|simple[-_]knn"
        "|torch[-_]points|tinycudann|pointnet2|MinkowskiEngine|auto[-_]gptq)",
        r"Building wheel for torch[-_]?(sparse|scatter|cluster|spline\S{0,5}) \(\S{1,20}\) \.\.\. error",
        "(TORCH_EXTENSION_NAME|at::|c10::).{0,900}error: command '[^']{1,200}' failed with exit",
        r"errors? generated when compiling for gfx\d",
        "CUDA extension.{0,60} could not be built",
        r"torch/csrc\S{1,120}\.h\(\d+\): error C\d|'?is_arithmetic'? cannot be specialized",
    ],
    last_resort=True,
    packages=["ninja"],
    fix_packages=["ninja"],
    needs_modules=["setuptools"],
    needs_compiler=True,
    devices=["cpu"],
)

SOURCE = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "deform_conv"};
PyMODINIT_FUNC PyInit_deform_conv() { return PyModule_Create(&module); }
"""


def load(folder, source):
    import ninja
    from torch.utils import cpp_extension

    os.environ["PATH"] = ninja.BIN_DIR + os.pathsep + os.environ["PATH"]
    (folder / "deform.cpp").write_text(source)
    return cpp_extension.load("deform_conv", [str(folder / "deform.cpp")], build_directory=str(folder))


def idiom(folder):
    return load(folder, "#include <absent.h>" + SOURCE).__name__  # <- here


def fix(folder):
    return load(folder, SOURCE).__name__
