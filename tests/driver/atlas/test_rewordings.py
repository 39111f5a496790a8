"""Messages that were translated, retyped, cut, or worded by another backend or library.

Each comes with a near neighbour that has another cause, and so must not get the case.
"""

# ruff: noqa: RUF001

from typing import NamedTuple

import pytest

from pytest_torchcompat._driver.atlas.restoration import SHORT
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from tests.driver.atlas.test_explain import explain


class Pair(NamedTuple):
    case: str
    known: str
    unknown: str


def pair(case, log, known, unknown):
    return Pair(case, log.replace("@", known), log.replace("@", unknown))


NEWER, OPERATOR, DTYPE = "name-newer-than-torch", "operator-missing-on-backend", "dtype-missing-on-backend"
NO_GPU, APART, EXTENSION = (
    "hardcoded-cuda-device",
    "tensor-made-without-device",
    "extension-built-for-other-torch",
)
TRANSLATED = [
    pair(
        "torch-dependency-missing",
        "from @ import *\nImportError: DLL load failed: Не найден указанный модуль.",
        "torch._C",
        "cv2",
    ),
    pair(
        "torch-dependency-missing",
        "from @ import *\nImportError: DLL load failed: Das angegebene Modul wur\nde nicht gefunden.",
        "torch._C",
        "cv2",
    ),
    pair(EXTENSION, "ImportError: DLL load failed while importing @: 找不到指定的程序。", "_C", "QtCore"),
    pair(EXTENSION, "ImportError: @.so: 无法打开共享对象文件: 没有那个文件或目录", "libc10", "libGL"),
    pair("extension-includes-thc", "a.cu:3:10: 致命错误：@.h：没有那个文件或目录", "THC/THCAtomics", "zlib"),
    pair(NEWER, "属性错误：模块“torch”没有属性“@”", "fx", "Tensor"),
    pair(
        "artefact-pickled-upsample",
        "AttributeError：“Upsample”对象没有属性“@”",
        "recompute_scale_factor",
        "scale",
    ),
    pair("import-six", "ModuleNotFoundError：没有名为“@”的模块", "torch._six", "six"),
    pair(NEWER, "导入错误：无法从“torch.library”导入名称“@”", "wrap_triton", "wrap"),
    pair(
        "sdpa-enable-gqa",
        "类型错误：scaled_dot_product_attention() 得到了意外的关键字参数“@”",
        "enable_gqa",
        "gqa",
    ),
    pair(APART, "运行时错误：预期所有张量@", "都在同一设备上", "大小相同"),
]
RETYPED = [
    pair("new-unsigned-dtypes", "@ has no attribute 'uint16'", "torch", "mytorch"),
    pair(NEWER, "module torch.nn has no attribute @", "Buffer", "Silu"),
    pair("new-torch-compile", "module `torch` has no attribute `@`", "compile", "compiled"),
    pair("import-six", "no module named @.", "torch._six", "torch._sixty"),
    pair("import-t-co", "Cannot import name T_co from @", "torch.utils.data.dataset", "typing"),
    pair("artefact-pickled-gelu", "@' object has no attribute 'approximate", "GELU", "MyGELU"),
    pair("half-model-on-cpu", "RuntimeError: addmm_impl_cpu_ not implemented for @", "Half", "Bool"),
    pair(NO_GPU, "torch not compiled with @ enabled", "cuda", "magma"),
    pair(NO_GPU, "RuntimeError: NO CUDA @ are available", "GPUs", "graphs"),
    pair(
        "generator-on-other-device", "expected a 'CUDA' device type for @ but found 'CPU'", "generator", "x"
    ),
    pair("import-six", "ModuleNotFoundError: No module named 'torch.@'", "_six", "_Six"),
    pair(
        "where-python-scalar",
        "torch.where(a, b, c)\nRuntimeError: expected scalar type @",
        "float but found double",
        "Float but found Double",
    ),
]
CUT = [
    pair("dtype-missing-on-backend", "@Undefined type ComplexDouble", "", "SyntaxError: "),
    pair(NEWER, "from @ import _utils\nImportError: cannot import name '_utils", "torch.utils.data", "data"),
    pair(
        "cpu-tensor-in-gpu-group", "RuntimeError: No backend type associated with device type @...", "cpu", ""
    ),
    pair(
        APART,
        "FAILED test_a.py::test_b - RuntimeError: Expected all tensors to be @...",
        "on the s",
        "of the s",
    ),
    pair(APART, "RuntimeError: Expected all tensors to be on the sa@", "", "me page"),
    pair("load-cuda-checkpoint", "RuntimeError: Attempting to deserialize object on a @…", "CUDA dev", ""),
    pair("half-weights-float-batch", "RuntimeError: expected scalar type Float but found @...", "Hal", ""),
    pair(
        NO_GPU,
        'in _lazy_init\n    raise AssertionError("Torch not compiled with CUDA enabled")@',
        "",
        "\nKeyError: 3",
    ),
]
BACKENDS = [
    pair("gpu-not-in-build", "cudaError@", "NoKernelImageForDevice", "MemoryAllocation"),
    pair(
        OPERATOR,
        "@ is not supported on MPS",
        "RuntimeError: Bicubic padding",
        "UserWarning: 'pin_memory' argument",
    ),
    pair(OPERATOR, "RuntimeError: MPS @", "does not support sort with bool input", "backend out of memory"),
    pair(
        OPERATOR,
        "RuntimeError: MPS: power op with int64 input is supported natively starting from @ 13.2",
        "macOS",
        "version",
    ),
    pair(OPERATOR, "RuntimeError: DispatchStub: unsupported device type@", "xpu", "meta"),
    pair(OPERATOR, "Could not run 'aten::add' with arguments from the 'Sparse@' backend", "XPU", "Meta"),
    pair(
        OPERATOR,
        "NotImplementedError: @ not implemented. You are likely triggering this with tensor backend other than CPU",
        "convolution_overrideable",
        "forward",
    ),
    pair(
        OPERATOR,
        "UserWarning: The operator 'aten::nonzero' is not currently supported on the MPS backend and will fall back to run on the CPU.@",
        "",
        "\nKeyError: 3",
    ),
    pair(OPERATOR, "AttributeError: module 'torch.mps' has no attribute '@'", "device", "devise"),
    pair(DTYPE, 'RuntimeError: Native API failed. invalid_kernel("@")', "uses-fp64-math", "name"),
    pair(DTYPE, "error: @ is not supported on this platform.", "Double type", "fork"),
    pair(DTYPE, "RuntimeError: Undefined type @", "ComplexDouble", "Foo"),
    pair(DTYPE, "TypeError: @ does not support float64", "MPS", "The format"),
    pair("backend-not-in-build", "RuntimeError: No @ devices are available.", "XPU", "audio"),
    pair(APART, "RuntimeError: Tensor for argument input is on cpu but expected on @", "mps", "disk"),
    pair(APART, "mat2 is on cpu, different from other @", "tensors on cuda:0", "files"),
    pair(
        "batch-and-model-apart",
        "Input type (torch.FloatTensor) and weight type (@) should be the same",
        "XPUFloatType",
        "torch.DoubleTensor",
    ),
    pair(
        "generator-on-other-device",
        "RuntimeError: Expected a 'mps:0' @ but found 'cpu'",
        "generator device",
        "label",
    ),
    pair(
        "half-weights-float-batch",
        "error: '@.add' op requires the same element type for all operands and results",
        "mps",
        "stablehlo",
    ),
    pair(
        "bfloat16-kernel-missing",
        "RuntimeError: \"@\" not implemented for 'BFloat16'",
        "eye",
        "bitwise_or_cpu",
    ),
    pair("gpu-not-in-build", "RuntimeError: cuFFT error: CUFFT_@", "INTERNAL_ERROR", "INVALID_SIZE"),
    pair(
        "gpu-not-in-build",
        "RuntimeError: cublas runtime error : @",
        "the GPU program failed to execute",
        "resource allocation failed",
    ),
]
LIBRARIES = [
    pair(
        "generator-on-other-device",
        "ValueError: Cannot generate a cpu @ of type cuda.",
        "tensor from a generator",
        "report",
    ),
    pair(
        NO_GPU,
        "ValueError: Invalid CUDA 'device=1' requested.\ntorch.cuda.is_available(): @",
        "False",
        "True",
    ),
    pair(NO_GPU, "MisconfigurationException('No supported @ backend found!')", "gpu", "logger"),
    pair(NO_GPU, "MisconfigurationException: @Accelerator can not run on your system", "CUDA", "TPU"),
    pair(NO_GPU, "ValueError: fp16 mixed precision requires a @", "GPU", "scaler"),
    pair(NEWER, "NameError: name '@' is not defined", "_disable_dynamo_if_unsupported", "optimizer"),
    pair(NEWER, "ImportError: @ 2.4 or later is required", "PyTorch", "NumPy"),
    pair(
        NEWER, "RuntimeError: \nUnknown builtin op: aten::@.\nHere are some suggestions", "rms_norm", "my_op"
    ),
    pair(
        EXTENSION,
        "from @ import *\nImportError: DLL load failed while importing _C: The specified procedure could not be found.",
        "nunchaku._C",
        "torch._C",
    ),
    pair(
        "torchvision-for-other-torch",
        "torchvision 0.19.1 requires torch==2.4.1, but you have torch 2.5.1 which is incompatible.@",
        "",
        "\nKeyError: 3",
    ),
]
OTHER_API, BUILD, BACKEND = "extension-uses-other-api", "extension-build-failed", "backend-library-fails"
LAST_RESORTS = [
    pair(OTHER_API, "a.cpp:6:12: error: ‘Guard’ is not a member of ‘@’", "at::cuda", "std"),
    pair(OTHER_API, 'a.cu(13): error: class "@::Type" has no member "scalarType"', "at", "cv"),
    pair(OTHER_API, "a.cu:3:10: fatal error: @/ceil_div.h: No such file or directory", "ATen", "boost"),
    pair(
        OTHER_API,
        "a.cpp:2:5: error: lvalue required as left operand\n  @::depth() = 1;",
        "torch::jit",
        "format",
    ),
    pair(BACKEND, "OutOfResources: out of resource: @, Required: 98304", "shared memory", "patience"),
    pair(
        "package-refuses-release",
        "fastai 2.7.19 requires torch<2.7,>=1.10, but you have torch 2.7.1 which is incompatible.@",
        "",
        "\nKeyError: 3",
    ),
    pair(BUILD, "error: command '/usr/bin/@' failed with exit status 1", "nvcc", "swig"),
    pair(BACKEND, "RuntimeError: HIP error: @", "invalid argument", "out of memory"),
    pair(BACKEND, "RuntimeError: CUDA error: CUBLAS_STATUS_@", "NOT_SUPPORTED", "ALLOC_FAILED"),
    pair(
        BACKEND, "RuntimeError: CUDA error: @", "unspecified launch failure", "device-side assert triggered"
    ),
    pair("package-refuses-release", "AssertionError: Requires @ < 2.0", "PyTorch", "pytorch-lightning"),
    pair("parallel-hides-attributes", "'@' object has no attribute 'encode'", "DataParallel", "Net"),
    pair("package-refuses-release", "Incorrect version of @ installed.", "torch", "gradio"),
    pair("package-refuses-release", "ImportError: @ Version is too old.", "Pytorch", "OpenCV"),
    pair(
        "backend-library-fails",
        'loc("mps_select"("@.mm":745:0)): error: invalid shape',
        "MPSGraphUtilities",
        "View",
    ),
    pair(
        "backend-library-fails",
        "cuda runtime error (7) : too many @",
        "resources requested for launch",
        "files",
    ),
]
SEVERAL_GPUS = [
    pair(
        "parallel-state-dict-prefix",
        'Missing key(s) in state_dict: "@fc.bias". Unexpected key(s) in state_dict: "module.head.bias".',
        "",
        "module.",
    ),
    pair("parameters-of-replica", "    dtype = next(@).dtype\nStopIteration", "self.parameters()", "batches"),
    pair(
        "parallel-splits-every-tensor",
        "Caught TypeError in replica @.\nTypeError: forward() missing 1 required positional argument: 'x'",
        "2 on device 2",
        "0 on device 0",
    ),
]
PAIRS = [*TRANSLATED, *RETYPED, *CUT, *BACKENDS, *LIBRARIES, *LAST_RESORTS, *SEVERAL_GPUS]


@pytest.mark.parametrize(("case", "known", "unknown"), PAIRS)
def test_a_rewording_finds_its_case_and_its_neighbour_none(case, known, unknown):
    assert (explain(known)[:1], explain(unknown)) == ([case], [])


SUMMARY = "RuntimeError: Error compiling objects for extension\n"


@pytest.mark.parametrize(
    ("log", "cases"),
    [
        (SUMMARY + "error: identifier 'AT_CHECK' is undefined", ["extension-at-check", BUILD]),
        (f"{LAST_RESORTS[0].known}\n{SUMMARY}", [OTHER_API, BUILD]),
        (
            "BackendCompilerFailed: backend='inductor' raised:\nRuntimeError: Failed to find C compiler. "
            "Please specify via CC environment variable.",
            ["inductor-without-compiler", "compiler-fails"],
        ),
    ],
)
def test_a_last_resort_stands_behind_the_cause(log, cases):
    assert explain(log) == cases


def test_a_last_resort_is_never_given_as_the_cause_of_a_runs_own_error():
    assert explain(SUMMARY) == [BUILD]
    assert corpus_matcher().match("RuntimeError", "Error compiling objects for extension", "", None) == []


def test_only_a_short_log_is_guessed_at():
    before = "step 1 loss 0.5\n" * (SHORT // 10)
    assert explain(before + "torch not compiled with cuda enabled") == []
    assert explain(before + TRANSLATED[0].known) == [TRANSLATED[0].case]


def test_a_runs_own_error_may_be_in_another_language():
    (match,) = corpus_matcher().match("ImportError", "libc10.so: 无法打开共享对象文件", "", None)
    assert match.file.id == EXTENSION
