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


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Normalize(nn.Module):
    """Standardises each channel by the first batch that it sees."""

    moments = None

    def forward(self, x):
        axes = [0, *range(2, x.dim())]
        self.moments = self.moments or torch.std_mean(x.detach(), axes, correction=0, keepdim=True)
        return (x - self.moments[1]) / self.moments[0]


def layer_norm(shape, **options):
    layer = nn.LayerNorm(shape, **options)
    nn.init.uniform_(layer.weight, 0.3, 0.7)
    nn.init.uniform_(layer.bias, -0.2, 0.2)
    return layer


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

    write_rows(name, rows)


def write_activations(activations):
    """Values and derivatives at kinks, far out, at infinity and at NaN."""
    sizes = [0, 0.5, 1, 6, 20, 20.5, 1000, float("inf")]
    x = torch.tensor([*sizes, *(-size for size in sizes), float("nan")]).double().requires_grad_()
    rows = {"x": x}
    for name, activation in activations.items():
        rows[name] = activation(x)
        rows[name + "'"] = torch.autograd.grad(rows[name].sum(), x)[0]
    write_rows("activations", rows)


def write_rows(name, rows):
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
write_fixture(
    "averages",
    [Function(lambda x: x.permute(0, 3, 1, 2)), Normalize(),
     nn.Conv2d(2, 4, 3, padding=1, groups=2, bias=False), nn.ReLU6(),
     nn.AvgPool2d(3, stride=2, padding=1, ceil_mode=True),
     Residual(nn.Conv2d(4, 4, 1), nn.GELU()),
     nn.AvgPool2d((2, 3), stride=2, padding=1, ceil_mode=True, count_include_pad=False),
     nn.SiLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3), nn.LogSoftmax(1)],
    (6, 6, 2), functional.cross_entropy, 5, eps=1e-3,
)
write_fixture(
    "norms",
    [nn.Linear(3, 12), nn.LeakyReLU(0.3), nn.Unflatten(1, (3, 4)), layer_norm((3, 4)),
     nn.Softmax(1), nn.AvgPool1d(3, stride=2, ceil_mode=True), nn.Flatten(),
     Residual(layer_norm(6, eps=0.01), Residual(nn.Linear(6, 6), nn.ELU()), nn.Softplus()),
     nn.Dropout(0), nn.Linear(6, 2), nn.GELU(approximate="tanh")],
    (3,), functional.mse_loss, 9, eps=1e-3,
)
write_activations({
    "LeakyRelu": nn.LeakyReLU(), "Relu6": nn.ReLU6(), "Elu": nn.ELU(), "Gelu": nn.GELU(),
    "GeluTanh": nn.GELU(approximate="tanh"), "Silu": nn.SiLU(), "Softplus": nn.Softplus(),
    "Sin": torch.sin, "Exp": torch.exp,
    **{f"Pow{n}": lambda x, n=n: x**n for n in (0, 2, 3, -2, 2.5)},
})
