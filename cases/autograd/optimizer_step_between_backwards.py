"""optimizer.step() between two backward passes through one graph

A GAN loop that reuses the discriminator's output steps the discriminator, then runs the generator's
backward pass, which needs the weights as they were. Older optimizers hid their writes from autograd, which
then used the new weights and gave a wrong gradient. Newer releases notice and refuse.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, differs, raises

# The overwritten tensor is a weight, or the transpose that a linear layer takes of it.
STALE_WEIGHT = (
    r"modified by an inplace operation: \[(?![\w.]*(Long|Int|Bool))[\w.]+ \[[\d, ]+\]\]"
    r"(, which is output 0 of (T|AsStrided)(Backward0?)?,)? is at version"
)

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/39141",
        "https://github.com/MorvanZhou/PyTorch-Tutorial/pull/91",
        "https://github.com/leftthomas/SRGAN/issues/89",
    ],
    fix="Finish with a graph before any step() changes its weights: compute both gradients first, or run the "
    "discriminator again after its step. Going back to an old torch only hides a wrong gradient.",
    right=-2.0,
    expect={"<1.5": differs(-1.0), ">=1.5": raises("RuntimeError", STALE_WEIGHT)},
    other_causes="Any in-place write to a tensor that backward() needs gives this message, on every release. "
    "torch.autograd.set_detect_anomaly(True) shows which operation needed it.",
)


def gan(device):
    generator, critic = nn.Linear(1, 1).to(device), nn.Linear(1, 1).to(device)
    nn.init.constant_(generator.weight, 1.0)
    nn.init.constant_(generator.bias, 0.0)
    nn.init.constant_(critic.weight, 2.0)
    return generator, critic, torch.optim.SGD(critic.parameters(), lr=1.0)


def idiom(device):
    generator, critic, critic_optimizer = gan(device)
    score = critic(generator(torch.ones(1, 1, device=device))).sum()
    score.backward(retain_graph=True)
    critic_optimizer.step()
    generator.zero_grad()
    (-score).backward()  # <- here
    return generator.weight.grad.item()


def fix(device):
    generator, critic, critic_optimizer = gan(device)
    fake = generator(torch.ones(1, 1, device=device))
    (-critic(fake).sum()).backward()
    critic.zero_grad()
    critic(fake.detach()).sum().backward()
    critic_optimizer.step()
    return generator.weight.grad.item()
