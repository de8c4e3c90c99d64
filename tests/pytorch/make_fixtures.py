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


class Branches(nn.ModuleList):
    def __init__(self, join, *branches):
        super().__init__(branches)
        self.join = join

    def forward(self, x):
        return self.join(*(branch(x) for branch in self))


class Normalize(nn.Module):
    """Standardises each channel by the first batch that it sees."""

    moments = None

    def forward(self, x):
        axes = [0, *range(2, x.dim())]
        self.moments = self.moments or torch.std_mean(x.detach(), axes, correction=0, keepdim=True)
        return (x - self.moments[1]) / self.moments[0]


class Recurrent(nn.Module):
    """On [batch][channel][time]. A trained initial state follows the weights of its direction."""

    def __init__(self, kind, inputs, hidden, state=False, last=False, bidirectional=False):
        super().__init__()
        self.cell = kind(inputs, hidden, bidirectional=bidirectional)
        self.last = last
        count = 2 if kind is nn.LSTM else 1
        self.state = nn.ParameterList(torch.randn(1, 1, hidden) / 4 for _ in range(count * state))

    def forward(self, x):
        state = [part.expand(-1, len(x), -1).contiguous() for part in self.state]
        y, h = self.cell(x.permute(2, 0, 1), state[0] if len(state) == 1 else tuple(state) or None)
        if not self.last:
            return y.permute(1, 2, 0)
        return (h[0] if isinstance(h, tuple) else h).transpose(0, 1).flatten(1)


def varied(layer):
    nn.init.uniform_(layer.weight, 0.3, 0.7)
    if getattr(layer, "bias", None) is not None:
        nn.init.uniform_(layer.bias, -0.2, 0.2)
    return layer


def layer_norm(shape, weight=True, **options):
    layer = varied(nn.LayerNorm(shape, **options))
    if not weight:
        layer.weight = None
    return layer


def pad(*widths, mode="constant"):
    return Function(lambda x: functional.pad(x, widths, mode))


def reduce(function, *axes):
    return Function(lambda x: function(x, [axis + 1 for axis in axes], keepdim=True))


def quartic(prediction, target):
    return ((prediction - target) ** 4).mean()


def short(values):
    return (values * 1024).round() / 1024


def write_fixture(name, layers, input_shape, loss_of, samples, frozen=None, **adam):
    """The layer with the index `frozen` is frozen for the second half of the steps."""
    network = nn.Sequential(*layers).double()
    for parameter in network.parameters():
        parameter.data = short(2 * parameter.data)
    x = short(torch.randn(samples, *input_shape).double())
    outputs = network.eval()(x)
    if loss_of is functional.cross_entropy:
        y = torch.randint(outputs.shape[1], (samples,))
    else:
        y = short(torch.randn_like(outputs))
    rows = {"x": x, "y": y, "start": parameters_to_vector(network.parameters()), "outputs": outputs}

    optimizer = torch.optim.Adam(network.parameters(), **adam)
    losses = []
    network.train()
    for step in range(STEPS):
        if frozen is not None and step == STEPS // 2:
            network[frozen].eval().requires_grad_(False)
        optimizer.zero_grad()
        losses.append(loss_of(network(x), y))
        losses[-1].backward()
        rows.setdefault("gradient", parameters_to_vector(
            torch.zeros_like(p) if p.grad is None else p.grad for p in network.parameters()))
        optimizer.step()
    rows["losses"] = torch.stack(losses)
    rows["end"] = parameters_to_vector(network.parameters())
    if running := [buffer for buffer in network.buffers() if buffer.is_floating_point()]:
        rows["running"] = torch.cat(running)
        rows["end_outputs"] = network.eval()(x)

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
write_fixture(
    "batch_norms",
    [nn.Conv2d(2, 3, 3, padding=1, bias=False), varied(nn.BatchNorm2d(3)), nn.ReLU(),
     Branches(torch.add,
              nn.Sequential(nn.Conv2d(3, 4, 3, stride=2, padding=1, padding_mode="reflect"),
                            varied(nn.BatchNorm2d(4, eps=0.01, momentum=0.3)), varied(nn.PReLU(4))),
              nn.Conv2d(3, 4, 1, stride=2)),
     Branches(torch.mul, nn.Identity(),
              nn.Sequential(reduce(torch.mean, 1, 2), nn.Conv2d(4, 4, 1), nn.Sigmoid())),
     nn.Flatten(), nn.Linear(24, 5), varied(nn.BatchNorm1d(5)), nn.Linear(5, 3)],
    (2, 4, 5), functional.cross_entropy, 7, frozen=1, lr=1e-2, eps=1e-2,
)
write_fixture(
    "decoder",
    [nn.ConvTranspose2d(4, 6, (3, 2), stride=(2, 3), padding=(1, 0), output_padding=(1, 2),
                        groups=2), nn.Tanh(),
     nn.Conv2d(6, 2, 3, stride=2, padding=1, padding_mode="circular"),
     nn.Upsample(scale_factor=(2, 1)), pad(0, 2, 1, 0, mode="replicate"), layer_norm(7, bias=False),
     pad(1, 1, 1, 1), Function(lambda x: x[..., 1:6]), layer_norm((2, 7, 5), weight=False),
     reduce(torch.sum, 0, 2)],
    (4, 2, 3), functional.mse_loss, 5, eps=1e-2,
)
write_fixture(
    "gates",
    [Branches(lambda x, gated: torch.cat([x, gated], 1), nn.Identity(), nn.Sequential(
        pad(4, 0), nn.Conv1d(3, 4, 3, dilation=2),
        Function(lambda x: x[:, :2].tanh() * x[:, 2:].sigmoid()),
        Branches(lambda gated, _unread: gated, nn.Identity(),
                 nn.Sequential(nn.Conv1d(2, 2, 1), varied(nn.BatchNorm1d(2)))))),
     nn.ConvTranspose1d(5, 2, 3, stride=2, padding=3, dilation=2, bias=False),
     nn.Upsample(scale_factor=2), nn.Conv1d(2, 3, 4, stride=3, padding=2, padding_mode="replicate"),
     pad(2, 1, mode="reflect"), pad(0, 2, mode="circular"),
     nn.LayerNorm(10, eps=0.1, elementwise_affine=False),
     Branches(lambda a, b, c: a + b + c, reduce(torch.amax, 1), reduce(torch.amin, 0),
              nn.Identity())],
    (3, 5), functional.mse_loss, 5, eps=1e-2,
)
write_fixture(
    "recurrent",
    [Recurrent(nn.LSTM, 2, 3, state=True), Recurrent(nn.GRU, 3, 2, bidirectional=True),
     Residual(Recurrent(nn.GRU, 4, 4, state=True)),
     Recurrent(nn.LSTM, 4, 2, last=True, bidirectional=True)],
    (2, 7), functional.mse_loss, 5, lr=1e-2, eps=1e-3,
)
write_activations({
    "LeakyRelu": nn.LeakyReLU(), "Relu6": nn.ReLU6(), "Elu": nn.ELU(), "Gelu": nn.GELU(),
    "GeluTanh": nn.GELU(approximate="tanh"), "Silu": nn.SiLU(), "Softplus": nn.Softplus(),
    "Sin": torch.sin, "Exp": torch.exp,
    **{f"Pow{n}": lambda x, n=n: x**n for n in (0, 2, 3, -2, 2.5)},
})
