"""Trains a small model on random data: `train.py convolutional|transformer STEPS`."""

import sys

import torch
from torch import nn
from torch.nn import functional


class Convolutional(nn.Module):
    def __init__(self):
        super().__init__()
        sizes = [(3, 16), (16, 32), (32, 32)]
        self.convolutions = nn.ModuleList(nn.Conv2d(*size, 3, padding=1) for size in sizes)
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for _, width in sizes)
        self.head = nn.Linear(32, 10)

    def forward(self, images):
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            images = functional.max_pool2d(norm(convolution(images)).relu(), 2)
        return self.head(images.mean((2, 3)))


class Block(nn.Module):
    """Written out, as in most research code, so that the tracer meets every call."""

    def __init__(self, width):
        super().__init__()
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attend, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, states):
        query, key, value = self.attend(self.first(states)).unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        weights = (query @ key.transpose(-1, -2) / query.size(-1) ** 0.5).softmax(-1)
        states = states + self.mix((weights @ value).transpose(1, 2).flatten(2))
        return states + self.down(functional.gelu(self.up(self.second(states))))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Embedding(100, 64), Block(64), Block(64))
        self.head = nn.Linear(64, 10)

    def forward(self, tokens):
        return self.head(self.layers(tokens).mean(1))


kind, steps = sys.argv[1], int(sys.argv[2])
model = Convolutional() if kind == "convolutional" else Transformer()
inputs = torch.randn(512, 3, 32, 32) if kind == "convolutional" else torch.randint(100, (512, 32))
loader = torch.utils.data.DataLoader(
    list(zip(inputs, torch.randint(10, (512,)), strict=True)), 32, shuffle=True
)
optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
for _ in range(steps // len(loader)):
    for batch, labels in loader:
        optimizer.zero_grad()
        loss = functional.cross_entropy(model(batch), labels)
        loss.backward()
        optimizer.step()
print("loss", loss.item())
