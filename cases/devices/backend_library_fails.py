"""A failure inside the library that runs a device's kernels

torch hands much of its work to a vendor's library: Metal, DirectML, oneAPI, ROCm, CANN or cuDNN. Each has
limits and faults of its own, and reports them in its own words, often by ending the process. The case shows
such a limit in oneDNN on the CPU: it refuses a pooling that torch's own kernel does.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, require, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/92222",
        "https://github.com/SparkAudio/Spark-TTS/issues/12",
        "https://github.com/pytorch/pytorch/issues/78042",
        "https://github.com/kijai/ComfyUI-DiffusersStableCascade/issues/7",
        "https://github.com/microsoft/DirectML/issues/306",
        "https://github.com/lshqqytiger/stable-diffusion-webui-amdgpu/issues/70",
        "https://github.com/microsoft/DirectML/issues/668",
        "https://github.com/suno-ai/bark/issues/271",
        "https://github.com/chflame163/ComfyUI_LayerStyle/issues/209",
        "https://github.com/pytorch/pytorch/issues/149953",
        "https://github.com/pytorch/pytorch/issues/110149",
        "https://github.com/invoke-ai/InvokeAI/issues/5738",
        "https://github.com/chaiNNer-org/chaiNNer/issues/2240",
        "https://github.com/vladmandic/sdnext/issues/4405",
        "https://github.com/patientx/ComfyUI-Zluda/issues/263",
        "https://github.com/pytorch/pytorch/issues/104411",
        "https://github.com/Ascend/pytorch/issues/90",
        "https://github.com/pytorch/pytorch/issues/5213",
        "https://github.com/Fictionarry/TalkingGaussian/issues/56",
        "https://github.com/voicepaw/so-vits-svc-fork/issues/339",
        "https://github.com/pytorch/pytorch/issues/74235",
        "https://github.com/unslothai/unsloth/issues/501",
        "https://github.com/Megvii-BaseDetection/YOLOX/issues/1421",
        "https://github.com/zhaozhengChen/ReCAM/issues/12",
        "https://github.com/pytorch/pytorch/issues/143914",
        "https://github.com/joryirving/home-ops/pull/9049",
        "https://github.com/Comfy-Org/ComfyUI/issues/2044",
        "https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/1212",
        "https://github.com/AnswerDotAI/fsdp_qlora/issues/22",
        "https://github.com/kail8/UnsupDIS-pytorch/issues/16",
        "https://github.com/ostris/ai-toolkit/issues/203",
        "https://github.com/ROCm/MIOpen/issues/3726",
        "https://github.com/catie-aq/flashT5/issues/6",
        "https://github.com/LeonHLJ/RSKP/issues/2",
        "https://github.com/index-tts/index-tts/issues/424",
        "https://github.com/microsoft/DirectML/issues/451",
        "https://github.com/opendatalab/MinerU/issues/194",
        "https://github.com/invoke-ai/InvokeAI/issues/1496",
        "https://github.com/mlverse/tabnet/issues/141",
        "https://github.com/pytorch/pytorch/issues/2049",
    ],
    fix="Run the same step on the CPU. If it passes there, the fault is the backend's: keep that step on the "
    "CPU, or try float32, a smaller input, and the newest torch build and driver that support the device.",
    right=[[[[1.0, 1.0], [1.0, 1.0]]]],
    expect={
        "<1.1": unavailable("has no attribute 'to_mkldnn'"),
        ">=1.1,<1.2": unavailable("is not implemented for type MkldnnCPUType"),
        ">=1.2": raises(
            "RuntimeError", "input size is not divisible by the output size is not supported yet"
        ),
    },
    reported=[
        r"dml_\w+\.(cc|h):\d+\]",
        "CHECK failed:.{0,40}dml_device",
        "The GPU device instance has been suspended",
        r"device_ready_queues_\.size\(\)\) INTERNAL ASSERT",
        "Cannot set version_counter for inference tensor",
        r"Native API failed\. Native API returns",
        "RuntimeError: UR (backend failed|error)",
        "could not create a primitive",
        "HIP error: (?!out of memory|device-side|invalid device ord)",
        "Memory access fault by GPU node",
        "INTERNAL ASSERT FAILED at.{0,80}HIPGuardImpl",
        r"call aclnn\w+ failed",
        "(GET|FIND) was unable to find an engine to execute this computation",
        "RuntimeError: could not create an engine",
        "backend failed with error:.{0,12}UR_RESULT_ERROR_(?!OUT_OF)",
        r"\[MPS\w{1,40} [\w:]{1,80}\] [Ee]rror:",
        "input types 'tensor<[^']{1,60}' and 'tensor<[^']{1,60}' are not broadcast compatible",
        "ncclInternalError",
        "CUSOLVER_STATUS_(EXECUTION_FAILED|INTERNAL_ERROR|INVALID_VALUE)",
        "cuDNN Frontend error",
        "out of resource: shared memory",
        r"RuntimeError: Unknown error -2147\d{6}",
        "The Metal Performance Shaders operations encoded on it may not have completed",
        r"MPSGraphUtilities\.mm.{1,20}: error:",
        "too many resources requested for launch",
        "CUDNN_STATUS_(?!ALLOC|SUCCESS)[A-Z]",
        "Unable to find a valid cuDNN algorithm",
        "(CU|HIP)BLAS_STATUS_(EXECUTION_FAILED|INVALID_VALUE|NOT_SUPPORTED|ARCH_MISMATCH|INTERNAL_ERROR)",
        "cublasLt ran into an error",
        r"Triton Error \[(HIP|CUDA)\]: (?!out of memory|an illegal memory|device-side)",
        "Internal Triton PTX codegen error|PassManager::run failed|mma layout conversion|Unexpected MMA "
        "layout",
        "Failed to set maximum shared memory size|cudaFuncSetAttribute.{0,400}failed with invalid argument",
        "roc(BLAS|blaslt) error:|MIOpen Error:|miopen::Exception|miopenStatus(?!Success|Alloc)[A-Z]|HIP "
        "Function Failed",
        r"synStatus[= ]?\d+ \[",
        r"torch_xla/csrc/\S{1,80} : Check failed|RuntimeError: Bad StatusOr access: (?!RESOURCE)",
        r"(MPS\w{1,40}\.mm|\]):\d+: failed assertion|failed assertion `(\[MPS|Compute Function|_status"
        "|Error: MLIR)",
        r"Assertion failed:.{0,240}file (MPS|GPU)\w{1,40}\.(h|mm)",
        "Placeholder (buffer size is not large enough|tensor is empty)",
        "Error Domain=(MTLLibrary|AGXMetal)",
        "NSInvalidArgumentException.{0,900}MPS(Graph|Core|Kernel)",
        "Error getting visible function",
        r"RuntimeError: Invalid buffer size: [\d.]+ Gi?B",
        r"MPS backend out of memory \(MPS allocated: 0 bytes",
        "can NOT allocate memory block with size larger than 4GB",
        "doesn't support querying the available free memory|ext_intel_free_memory",
        "RuntimeError: The parameter is incorrect",
        "(NPU|HCCL|OPS|MUSA) (function )?error(:|,| in)",
        r"E[A-Z]9999: Inner Error|not in libopapi\.so",
        "Error: (cusolver|cusparse|CUDA driver) error ?:(?! out of memory)",
        r"(CUDA error|runtime error( \(\d+\))?|error=\d+|kernel failed) ?: (unspecified launch failure"
        "|operation not supported|invalid (configuration argument|argument|resource handle)|an illegal "
        "instruction|misaligned address|named symbol not found|unknown error|the launch timed out"
        "|uncorrectable ECC|operation failed due to a previous error during capture)",
        r"nvrtc compilation failed|fused_kernel\.cpp:\d+: NVRTC_ERROR",
        r"RuntimeError: [\w: ]{1,40}failed on (1st|2nd) step: cudaError(?!Assert|Illegal|Memory)",
        r"RuntimeError: The program was built for \d devices",
    ],
    other_causes="The device is out of memory, or the build is too old for it. An earlier kernel may also "
    "have failed unseen, as on an index that is out of range, and the CPU then names that error.",
    last_resort=True,
    devices=["cpu"],
)


def idiom():
    require(getattr(torch._C, "_has_mkldnn", getattr(torch._C, "has_mkldnn", True)), "a build with oneDNN")
    features = torch.ones(1, 1, 3, 3).to_mkldnn()
    return torch.nn.functional.adaptive_avg_pool2d(features, 2).to_dense()  # <- here


def fix():
    features = torch.ones(1, 1, 3, 3)
    return torch.nn.functional.adaptive_avg_pool2d(features, 2)
