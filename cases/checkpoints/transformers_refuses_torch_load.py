"""transformers reading a .bin checkpoint on a torch before 2.6

Before 2.6 a crafted file could run code even under weights_only=True (CVE-2025-32434). From 4.52
transformers will not call torch.load there, for a model's weights or for a Trainer's saved state.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/huggingface/transformers/pull/37785",
        "https://github.com/hiyouga/LlamaFactory/issues/8379",
        "https://github.com/gbouras13/phold/issues/91",
    ],
    fix="Upgrade to torch 2.6, or load the model's safetensors weights (use_safetensors=True).",
    right=[1.0, 1.0],
    expect={
        "<2.0": unavailable(r"No module named 'torch\.distributed\.tensor'|name '\w+' is not defined"),
        "==2.0": unavailable("module 'torch' has no attribute 'compiler'"),
        ">=2.1,<2.6": raises("ValueError", r"upgrade torch to at least v2\.6 in order to use the function"),
        ">=2.6": works(),
    },
    fix_works_on=">=2.1",
    devices=["cpu"],
    packages=["transformers==4.52.4"],
    fix_packages=["transformers==4.52.4"],
    cost=1,
)


def idiom():
    from transformers.modeling_utils import load_state_dict

    torch.save({"weight": torch.ones(2)}, "pytorch_model.bin")
    return load_state_dict("pytorch_model.bin")["weight"]  # <- here


def fix():
    from safetensors.torch import save_file
    from transformers.modeling_utils import load_state_dict

    save_file({"weight": torch.ones(2)}, "model.safetensors", metadata={"format": "pt"})
    return load_state_dict("model.safetensors")["weight"]
