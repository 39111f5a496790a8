"""For real releases on the other systems: torch 2.2 breaks one of these."""

import torch


def test_kept():
    assert torch.ones(2).sum().item() == 2


def test_removed():
    from torch.onnx.symbolic_helper import _set_opset_version

    assert callable(_set_opset_version)
