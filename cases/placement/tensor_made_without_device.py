"""A new tensor made with no device meets one on the GPU

Factories and from_numpy() make CPU tensors, wherever the model is. On a CPU that goes unnoticed. On a GPU
the first operation that mixes the two refuses, unless the CPU tensor has no dimensions.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/wingedsheep/transformer/issues/4",
        "https://github.com/Lung-Yi/rxn_yield_context/issues/3",
        "https://github.com/ujsyehao/yolov3-multigpu/issues/13",
        "https://github.com/Shakker-Labs/ComfyUI-IPAdapter-Flux/issues/13",
        "https://github.com/TorchSim/torch-sim/issues/440",
        "https://github.com/WonwoongCho/GDWCT/issues/7",
        "https://github.com/mlii0117/FFA-IR/issues/7",
        "https://github.com/silveroxides/ComfyUI_bnb_nf4_fp4_Loaders/pull/8",
        "https://github.com/pytorch/pytorch/issues/32680",
        "https://github.com/pytorch/pytorch/issues/629",
        "https://github.com/mlverse/tabnet/issues/20",
        "https://github.com/dbolya/yolact/issues/773",
    ],
    fix="Make the tensor with device=x.device, or move it with .to(x.device). --device cuda-sim names the "
    "line that made it.",
    right=[1.0, 2.0],
    expect={"*": raises("RuntimeError", "Expected all tensors to be on the same device")},
    reported=[
        r"is on CPU, but expected (it|them) to be on GPU",
        r"Input, output and indices must be on the current device",
        r"output with device (cuda\S{0,3}|cpu) doesn't match the desired device",
        r"is on (cpu|mps|xpu)\S{0,2} but expected on (cpu|mps|xpu)",
        r"is on (cpu|cuda|mps|xpu)\S{0,2}, different from other tensors on (cpu|cuda|mps|xpu)",
        r"found at least two devices, (cpu|cuda|mps|xpu)\S{0,2} and (cpu|cuda|mps|xpu)",
        r"\.is_cuda\(\) INTERNAL ASSERT FAILED",
        r"_\(checkGPU\)\(state.{0,80}failed",
        "Expected tensor to have (CPU|CUDA) Backend, but got tensor with (CPU|CUDA) Backend",
        r"Attempted to set the storage of a tensor on device 'c[\w:]+' to a storage on different device 'c",
        r"[eE]xpected (object of )?(backend|device type|device) (CPU|cpu) (and dtype \w+ )?but got "
        "(backend|device type|device) (?!CPU|cpu)",
        r"[eE]xpected (object of )?(backend|device type|device) (CUDA|cuda)\S{0,2} (and dtype \w+ )?but "
        "got (backend|device type|device) (CPU|cpu)",
        r"[eE]xpected (object of )?type (Variable\[)?torch\.cuda\.\w+Tensor\]? but (got|found type) "
        r"(Variable\[)?torch\.[A-Z]",
        r"[eE]xpected (object of )?type (Variable\[)?torch\.[A-Z]\w+Tensor\]? but (got|found type) "
        r"(Variable\[)?torch\.cuda",
        "(must|should|to|not) (all )?(be|reside|have)? (on|in)? the same (CUDA )?(device|GPU)",
        "(must|should|to) (be on|have) same device",
        "(located on|Encountered|tensors on|are on) different (devices|GPUs)",
        "to be (an? )?(CPU|CUDA) tensor, but got (an? )?(CPU|CUDA|tensor on)",
        r"invalid gradient at index \d+ - expected .{0,80}(device=|device )(cuda.{0,240}(device=|got )cpu"
        "|cpu.{0,240}(device=|got )cuda)",
        r"on device (cuda:\d|cpu) to a graph on device c",
        "assigned grad has data located on a different device",
        r"attempting to assign a gradient with device type '\w+' to a tensor with device type",
        r"is on (cpu|cuda)\S{0,2}, but expected (it )?(to be )?on (cpu|cuda)",
        "(all|list of|inputs) tensors on the same device",
    ],
    other_causes="The batch or a whole layer was never moved, or the model is spread over several GPUs.",
    devices=["cuda"],
)


def idiom(device):
    x = torch.ones(2, device=device)
    return x + torch.arange(2.0)  # <- here


def fix(device):
    x = torch.ones(2, device=device)
    return x + torch.arange(2.0, device=x.device)
