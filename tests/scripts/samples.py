"""Scripts that several tests share."""

import textwrap

HEAD = """\
import itertools, os, sys, torch
NEW = "NEW" in os.environ
model, data = torch.nn.Linear(4, 1), torch.randn(16, 4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
def step(scale=1):
    optimizer.zero_grad()
    loss = model(data).pow(2).mean() * scale
    loss.backward()
    optimizer.step()
    return loss.item()
"""
FIRST = HEAD.count("\n") + 1


def training(body):
    """The body's first line is line `FIRST`."""
    return HEAD + textwrap.dedent(body).lstrip("\n")
