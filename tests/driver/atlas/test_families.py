"""Wordings that are widened to a family of messages, each beside a message that is outside it."""

import pytest

from tests.driver.atlas.test_explain import explain, first_answer

APART, NO_GPU, TOO_FEW = "tensor-made-without-device", "hardcoded-cuda-device", "more-gpus-than-present"
OTHER_GPU, DTYPE, LIBRARY = "gpu-not-in-build", "dtype-missing-on-backend", "backend-library-fails"
CPU_BUILD, MIXED_DTYPES = "extension-without-gpu-kernels", "float-divided-by-long"

# A log with a gap, and the first answer for each text that may fill it.
FAMILIES = {
    "RuntimeError: input and window must be on the same @": {"device": APART, "scale": None},
    "RuntimeError: expected type torch.cuda.FloatTensor but got torch.@Tensor": {
        "Float": APART,
        "cuda.Double": MIXED_DTYPES,
    },
    "Expected object of type torch.cuda.FloatTensor but found type torch.@Tensor for argument #3 'other'": {
        "Float": APART,
        "cuda.Double": MIXED_DTYPES,
    },
    "RuntimeError: expected device cpu and dtype Float but got device @ and dtype Bool": {
        "cuda:0": APART,
        "cpu": MIXED_DTYPES,
    },
    "RuntimeError: invalid gradient at index 0 - expected device cuda:0 but got @": {
        "cpu": APART,
        "[3]": None,
    },
    "    assert(@.is_available())\nAssertionError": {"torch.cuda": NO_GPU, "camera": None},
    "AssertionError: @ is not available": {"CUDA": NO_GPU, "PyAV": None},
    "    rank % @\nZeroDivisionError: integer division or modulo by zero": {
        "num_gpus": NO_GPU,
        "every": None,
    },
    "MisconfigurationException: You requested GPUs: [1]\n But your machine only has: [@]": {
        "": NO_GPU,
        "0": TOO_FEW,
    },
    '  File "torch/@.py", line 80\nRuntimeError: CUDA error: invalid device ordinal': {
        "serialization": "checkpoint-from-absent-gpu",
        "cuda/__init__": TOO_FEW,
    },
    "The quantization method @ is not supported for the current GPU.": {"awq": OTHER_GPU, "fp8": DTYPE},
    "RuntimeError: cuda runtime error (9) : @": {
        "invalid configuration argument": LIBRARY,
        "invalid device function": OTHER_GPU,
        "out of memory": None,
        "device-side assert triggered": None,
    },
    "RuntimeError: cuDNN error: CUDNN_STATUS_@": {"RUNTIME_FP_OVERFLOW": LIBRARY, "ALLOC_FAILED": None},
    "RuntimeError: MPS backend out of memory (MPS allocated: @,": {"0 bytes": LIBRARY, "7.9 GB": None},
    "RuntimeError: '@' not implemented for 'Half'": {
        "GeluKernelImpl": "half-model-on-cpu",
        "nll_loss_cuda": "kernel-without-half-precision",
        "svd_cuda_gesvdj": "inverse-in-half-precision",
        "bitwise_and_cuda": None,
    },
    "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and @": {
        "cpu!": APART,
        "cpu! (when checking argument for argument mat1 in method wrapper_addmm)": "batch-and-model-apart",
        "cuda:1! (when checking argument for argument mat1 in method wrapper_addmm)": "tensors-on-two-gpus",
    },
    "Missing key(s) in state_dict: 'module.fc.bias'. Unexpected key(s) in state_dict: '@.bias'.": {
        "fc": "parallel-state-dict-prefix",
        "module.head": None,
    },
    "ModuleNotFoundError: No module named 'torch.fx'@": {
        "": "name-newer-than-torch",
        "; 'torch' is not a package": "torch-half-installed",
    },
    "ERROR: No matching distribution found for @==1.4.0": {"torch": "no-wheel-for-this-python", "timm": None},
    "ERROR: Failed building wheel for @": {"torch-sparse": "extension-build-failed", "pyyaml": None},
    "NameError: name '@' is not defined": {"selective_scan_cuda": CPU_BUILD, "use_multi_cuda": None},
    "ModuleNotFoundError: No module named 'pointnet2.@'": {"_ext": CPU_BUILD, "utils": None},
    "RuntimeError: DeformConv is not implemented @": {"on CPU": "cpu-tensor-to-cuda-kernel", "yet": None},
    "Exception: Open3D needs @ version 1.12.*": {"PyTorch": "package-refuses-release", "NumPy": None},
    "weights @ 2 GB\nRuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM": {"occupy": LIBRARY, "in cupy": None},
    "InvalidVersion: Invalid version: '@'": {"2.0.0.nv23.05": "version-with-build-suffix", "main": None},
}
LOGS = {log.replace("@", text): case for log, cases in FAMILIES.items() for text, case in cases.items()}


@pytest.mark.parametrize("log", LOGS)
def test_a_message_gets_its_family_and_no_other(log):
    assert first_answer(log) == LOGS[log]


def test_a_gpus_error_in_another_framework_is_not_torchs():
    error = "cudnn_dnn.cc:329] Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
    other = f"E tensorflow/stream_executor/cuda/{error}"
    assert (explain(other), explain(f"import torch\n{other}")) == ([], [LIBRARY])


def test_a_warning_before_the_traceback_does_not_hide_a_wording_that_starts_in_a_frame():
    traceback = "Traceback (most recent call last):\n    assert torch.cuda.is_available()\nAssertionError"
    assert explain(f"UserWarning: no progress bar\n{traceback}") == [NO_GPU]


def test_an_error_of_later_releases_that_is_only_a_warning_here_is_not_the_cause():
    legacy = "Legacy autograd function with non-static forward method is deprecated"
    kernel = "no kernel image is available for execution on the device"
    assert explain(f"error in correlation: {kernel}\nWarning: {legacy}")[0] == OTHER_GPU
    assert explain(f"Warning: {legacy}\nKeyError: 3") == []
    assert explain(f"Warning: slow\n{legacy}\nKeyError: 3") == ["legacy-autograd-function"]
