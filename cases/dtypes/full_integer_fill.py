"""torch.full(shape, 1) for float labels

full() used to give the default float dtype whatever the fill value. It now takes the dtype from the value.
The labels of the DCGAN tutorial thus became integers, which the binary cross-entropy then refuses.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/41912",
        "https://github.com/Lingkai-Kong/SDE-Net/issues/6",
        "https://github.com/AKASHKADEL/dcgan-mnist/pull/2",
    ],
    fix="Pass dtype=torch.float to torch.full(), or write the fill value as a float: real_label = 1.0.",
    right="torch.float32",
    expect={
        "<1.5": works(),
        "==1.5": warns(
            "UserWarning",
            "In a future PyTorch release torch.full will no longer return tensors of floating dtype",
        ),
        "==1.6": raises(
            "RuntimeError", "Providing a bool or integral fill value without setting the optional"
        ),
        ">=1.7": differs("torch.int64"),
    },
    reported=["Found dtype Long but expected Float"],
    # The second clue is what GANs call the discriminator's loss on real images.
    clues=[r"torch\.full|integral fill value|real_label", r"(errD|[Ll]oss_?D?)_real"],
    needs_clue=True,
    written_as=["torch.full(_, int, dtype=absent, out=absent)"],
)


def idiom(device):
    labels = torch.full((4,), 1, device=device)  # <- here
    return labels.dtype


def fix(device):
    return torch.full((4,), 1, dtype=torch.float, device=device).dtype
