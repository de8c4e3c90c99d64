#!/usr/bin/env python3
"""Writes what PyTorch computes for the networks of pytorch_test.cpp, beside this script.

Each line of a fixture is a name and its values. Inputs and starting weights are multiples of 2^-10,
so that they are short and exact in float; results are computed in double.
"""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parameters_to_vector

STEPS = 10


class Swish(nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(1.702 * x)


def quartic(prediction, target):
    return ((prediction - target) ** 4).mean()


def short(values):
    return (values * 1024).round() / 1024


def write_fixture(name, layers, input_shape, loss_of, samples, **adam):
    network = nn.Sequential(*layers).double()
    for parameter in network.parameters():
        parameter.data = short(2 * parameter.data)
    x = short(torch.randn(samples, *input_shape).double())
    outputs = network(x)
    if loss_of is functional.cross_entropy:
        y = torch.randint(outputs.shape[1], (samples,))
    else:
        y = short(torch.randn_like(outputs))
    rows = {"x": x, "y": y, "start": parameters_to_vector(network.parameters()), "outputs": outputs}

    optimizer = torch.optim.Adam(network.parameters(), **adam)
    losses = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        losses.append(loss_of(network(x), y))
        losses[-1].backward()
        rows.setdefault("gradient", parameters_to_vector(p.grad for p in network.parameters()))
        optimizer.step()
    rows["losses"] = torch.stack(losses)
    rows["end"] = parameters_to_vector(network.parameters())

    with Path(__file__).with_name(f"{name}.txt").open("w") as file:
        for key, values in rows.items():
            print(key, *(f"{value:.14g}" for value in values.flatten().tolist()), file=file)


torch.manual_seed(1)
write_fixture(
    "dense",
    [nn.Linear(4, 9), nn.Tanh(), nn.Linear(9, 7), nn.Sigmoid(), nn.Linear(7, 3)],
    (4,), functional.mse_loss, 19,
)
write_fixture(
    "image",
    [nn.Conv2d(2, 3, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
     nn.Conv2d(3, 4, (2, 3), stride=(1, 2)), nn.ReLU(), nn.Flatten(), nn.Linear(16, 5)],
    (2, 7, 10), functional.cross_entropy, 7, lr=1e-2,
)
write_fixture(
    "signal",
    [nn.Conv1d(4, 6, 3, stride=2, padding=2, dilation=2, groups=2), Swish(),
     nn.MaxPool1d(3, stride=2, padding=1, ceil_mode=True), nn.Flatten(),
     nn.Linear(24, 2, bias=False)],
    (4, 12), quartic, 9, lr=3e-3, betas=(0.8, 0.99), eps=1e-6, weight_decay=0.1,
)
