"""next(self.parameters()) in a model under DataParallel

With several GPUs, DataParallel runs copies of the model. Their weights are plain tensors, and by the reports
parameters() stopped listing them in 1.5. On one GPU no copy is made, so the case names the same one twice.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/huggingface/transformers/issues/3936",
        "https://github.com/quynhneo/detm-arxiv/issues/3",
    ],
    fix="Take the dtype or the device from the input, or from a weight by its name. Or use "
    "DistributedDataParallel, which makes no such copies.",
    right=[1.0, 1.0],
    expect={"<1.5": works(), ">=1.5": raises("StopIteration", r"Caught StopIteration in replica \d")},
    reported=[
        r"next\(self\.(named_)?parameters\(\)\)[\w.^~\[\]]{0,120}StopIteration",
        "is being used with DataParallel but this is not supported",
    ],
    devices=["cuda"],
)


class Cast(torch.nn.Linear):
    def forward(self, batch):
        return batch.to(next(self.parameters()).dtype)


class CastByName(torch.nn.Linear):
    def forward(self, batch):
        return batch.to(self.weight.dtype)


def idiom(device):
    model = torch.nn.DataParallel(Cast(2, 2).to(device), device_ids=[0, 0])
    return model(torch.ones(2, device=device))  # <- here


def fix(device):
    model = torch.nn.DataParallel(CastByName(2, 2).to(device), device_ids=[0, 0])
    return model(torch.ones(2, device=device))
