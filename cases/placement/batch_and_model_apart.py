"""A batch and a model on different devices

module.to() moves a module in place, but tensor.to() returns a copy. A batch that is never moved, or whose
copy is thrown away, stays on the CPU. The first layer refuses it, and a convolution does so in words about
types.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

# The operators and frames of layers, in which an input meets a weight.
LAYER = r"(addmm|index_select|conv2d|convolution|layer_norm|batch_norm|'mat1'|'weight')"
FRAME = r"(F\.linear|nn\.linear|torch\.embedding)\("

CASE = Case(
    sources=[
        "https://github.com/ML4ITS/mtad-gat-pytorch/issues/23",
        "https://github.com/yuanyuanli85/Fast_Human_Pose_Estimation_Pytorch/issues/7",
        "https://github.com/xiaobai1217/RepetitionCounting/issues/12",
        "https://github.com/pkuliyi2015/sd-webui-stablesr/issues/55",
        "https://github.com/Gourieff/comfyui-reactor-node/issues/76",
        "https://github.com/junyanz/pytorch-CycleGAN-and-pix2pix/issues/252",
        "https://github.com/PRBonn/LiDAR-MOS/issues/79",
        "https://github.com/HRNet/HRNet-Object-Detection/issues/40",
    ],
    fix="Move both, and keep the batch's copy: model.to(device); batch = batch.to(device).",
    right=[1, 1, 2],
    expect={
        "*": raises(
            "RuntimeError", r"Input type \(torch\.[A-Z]\w+\) and weight type \(torch\.cuda\.\w+\) should be"
        )
    },
    reported=[
        r"Input type \((torch\.cuda\.|MPS|CUDA)\w+\) and weight type \((torch\.[A-Z]|CPU)\w+\) should be",
        r"Input type \((torch\.[A-Z]|CPU)\w+\) and weight type \((MPS|CUDA)\w+\) should be",
        r"Input and (parameter|hidden) tensors are not at the same device",
        r"input\(device='\S{3,8}\) and weight\(device=\S{3,9}\) must be on the same device",
        r"Input type \((XPU\w+|torch\.(xpu|mps)\.\w+)\) and weight type \((torch\.[A-Z]|CPU)\w+\) "
        r"should be",
        r"Input type \((torch\.[A-Z]|CPU)\w+\) and weight type \((XPU|torch\.(xpu|mps)\.)\w+\) should be",
        r"Input type \((torch\.[A-Z]|CPU)\w+\) and weight type \(PrivateUse1\w+\) should be",
        r"Input type \(PrivateUse1\w+\) and weight type \((torch\.[A-Z]|CPU)\w+\) should be",
        "Broadcast function not implemented for CPU tensors",
        r"[Aa]ll tensors must be on devices\[0\]",
        r"module must have its parameters and buffers on device cuda:\d+ \(device_ids\[0\]\) but found",
        r"Found param \S{1,120} with type torch\.\w+Tensor, expected torch\.cuda",
        "is not an XLA tensor|unbox expects Dml at::Tensor|Check failed: xtensor",
        r"Input type \(\S{0,20}(XLA|xla|npu|NPU|HPU)\S{1,20}\) and weight type \((torch\.[A-Z]|CPU)",
        r"Input type \((torch\.[A-Z]|CPU)\w+\) and weight type \(\S{0,20}(XLA|xla|npu|NPU|HPU)",
        "Could not run 'aten::_?(slow|thnn)_conv2d_forward' with arguments from the 'MPS' backend",
        "Placeholder storage has not been allocated on MPS device",
        "DeviceType::PrivateUse1 INTERNAL ASSERT FAILED",
        "Expected all tensors to be on the same device.{0,160}" + LAYER,
        "Expected object of (backend|device type) (CPU|CUDA|cpu|cuda) but got.{0,80}" + LAYER,
        FRAME + ".{0,200}must be on the current device",
    ],
    clues=[f"{LAYER}|{FRAME}"],
    other_causes="The layer's input was made inside the model with no device, as positions or a first "
    "hidden state are. DataParallel wants the model on the first of its device_ids.",
    devices=["cuda"],
)


def idiom(device):
    model, batch = torch.nn.Conv1d(1, 1, 1).to(device), torch.ones(1, 1, 2)
    batch.to(device)
    return model(batch).shape  # <- here


def fix(device):
    model, batch = torch.nn.Conv1d(1, 1, 1).to(device), torch.ones(1, 1, 2)
    return model(batch.to(device)).shape
