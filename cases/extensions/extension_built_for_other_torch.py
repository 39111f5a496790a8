"""A C++ extension built on one release and loaded on another

torch's C++ interface is not stable. An extension has the layout of torch's objects and the names of its
functions compiled in. On another release it may fail to load, call the wrong method, read the wrong
memory, or happen to work. pip does not rebuild an extension when torch changes, and reuses cached wheels.
"""

import ctypes

import torch

from pytest_torchcompat.corpus import Case, crashes, extension, raises, undefined, works

UNDEFINED_SYMBOL = raises("OSError", r"undefined symbol: _ZN?K?(2at|3c10|5torch|6caffe2)")

CASE = Case(
    sources=[
        "https://github.com/mit-han-lab/torchsparse/issues/160",
        "https://github.com/pytorch/audio/issues/2525",
        "https://github.com/TheLastBen/fast-stable-diffusion/issues/2672",
        "https://github.com/NVIDIA/torch-harmonics/issues/226",
        "https://github.com/TaterTotterson/microWakeWord-Trainer-AppleSilicon/pull/16",
        "https://github.com/mudler/LocalAI/issues/9798",
        "https://github.com/deepbeepmeep/Wan2GP/issues/1479",
        "https://github.com/oobabooga/textgen/issues/4357",
        "https://github.com/facebookresearch/pytorch3d/issues/1872",
        "https://github.com/open-mmlab/mmcv/issues/1347",
        "https://github.com/pytorch/text/issues/2269",
        "https://github.com/Vchitect/SEINE/issues/27",
        "https://github.com/turboderp-org/exllamav2/issues/434",
        "https://github.com/woct0rdho/SageAttention/issues/49",
        "https://github.com/ace-step/ACE-Step-1.5/issues/1018",
        "https://github.com/open-mmlab/mmcv/issues/1594",
        "https://github.com/rusty1s/pytorch_sparse/issues/83",
        "https://github.com/ace-step/ACE-Step-1.5/issues/91",
        "https://github.com/k2-fsa/k2/pull/949",
        "https://github.com/DeepGraphLearning/torchdrug/issues/15",
        "https://github.com/meta-pytorch/torchrec/issues/770",
    ],
    fix="Rebuild the extension on the running release: "
    "pip install --force-reinstall --no-deps --no-cache-dir --no-build-isolation --no-binary :all: NAME.",
    right=3,
    expect={
        "==1.11 -> ==1.12": raises("RuntimeError", "Tensors of type TensorImpl do not have sizes"),
        "==1.12 -> ==1.11": UNDEFINED_SYMBOL,
        "==2.11 -> ==2.15": crashes("SIGSEGV"),
        "==2.15 -> ==2.16": works(),
        "* -> *": undefined(),
    },
    reported=[
        r"(libtorch\w*|libc10\w*|libcaffe2\w*)\.so: cannot open shared object file",
        r"Symbol not found: __?ZN?K?(2at|3c10|5torch)",
        r"undefined symbol: (THPVariableClass|_ZTI?V?N(2at|3c10|5torch))",
        r"undefined symbol:? _ZN?K?(2at|3c10|5torch)",
        r"flash_attn\w*_cuda.{0,80}undefined symbol",
        r"xFormers can't load C\+\+/CUDA extensions",
        r"undefined symbol: _ZNR5torch",
        r"(undefined symbol: |Symbol not found: _)(torch_library_impl|aoti_torch_)",
        r"DLL load failed while importing flash_attn\w*_cuda",
        r"(?<!torch )import _C.{0,120}DLL load failed while importing _C:",
        r"torchtext[/]?_extension.{0,900}WinError 127\]",
        r"xFormers wasn't build with CUDA support",
        r"DLL load failed while importing (_fused|_qattn\w*):",
        "undefined symbol: torch_(from_blob|call_dispatcher)",
        "No such operator torch_(sparse|scatter|cluster|spline_conv)::",
        "Skipping import of cpp extensions due to incompatible torch version",
        "was built using PyTorch.{0,40}But you are using PyTorch",
        r"Expected PyTorch version [12]\.\d+ but found version",
        "'_OpNamespace' 'fbgemm' object has no attribute",
        r"from \. import _C ImportError: DLL load failed",
        "referenced unknown base type 'torch::",
        "ops were compiled and installed with a different version than what is being used at runtime",
        "discrepancy between your package version and the PyTorch version",
        "ZN8pybind116detail11type_casterIN2at6Tensor",
        r"DLL load failed while importing (_ext|torch_\w+|\w{1,30}_cuda|exllamav2_ext)",
        r"(?<!torch\._C import ImportError: )DLL load failed while importing _C: The specified procedure",
        r"symbol: _ZN?K?(2at|3c10|5torch)\d",
    ],
    other_causes="The extension was imported before torch, whose libraries it needs. On Windows, "
    "the CUDA runtime that it was built with may be missing.",
    devices=["cpu"],
    needs_compiler=True,
    cost=1,
)

SOURCE = """
#if __has_include(<ATen/core/TensorBase.h>)
#include <ATen/core/TensorBase.h>
using Tensor = at::TensorBase;
#else
#include <ATen/ATen.h>
using Tensor = at::Tensor;
#endif

// A tensor is one pointer, which Python knows as tensor._cdata.
extern "C" long rows(void* tensor) { RETURN_OR_RAISE(reinterpret_cast<const Tensor&>(tensor).size(0)) }
"""


def produce(folder):
    extension.build(SOURCE, folder / "rows.so")


def idiom(folder):
    points = torch.zeros(3, 2)
    library = ctypes.PyDLL(str(folder / "rows.so"))  # <- here
    return library.rows(ctypes.c_void_p(points._cdata))  # <- here


def fix(folder):
    produce(folder)
    return idiom(folder)
