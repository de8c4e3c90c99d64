#!/usr/bin/env python3
"""Writes the torch_*.safetensors files beside this script, as a PyTorch user would.

outputs.txt gets a line for each of them, and for Kinglet's own version*_model.safetensors: the
name, then what PyTorch computes in double for the inputs of `wave` in common.hpp.
"""

import math
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file, save_model
from torch import nn
from torch.nn.utils import parametrizations, prune

FOLDER = Path(__file__).parent
SAMPLES = 3


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Branches(nn.ModuleList):
    def __init__(self, join, *branches):
        super().__init__(nn.Sequential(*branch) for branch in branches)
        self.join = join

    def forward(self, x):
        return self.join(*(branch(x) for branch in self))


class BasicBlock(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity() if stride == 1 else nn.Sequential(
            nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(2, 3, num_layers=3)
        self.gru = nn.GRU(3, 2, num_layers=2, bidirectional=True)
        self.head = nn.Linear(4, 2)

    def forward(self, x):
        _, h = self.gru(self.lstm(x.permute(2, 0, 1))[0])
        return self.head(torch.cat([h[-2], h[-1]], 1))


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 2, 3, 1, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(2)
        self.layer1 = nn.Sequential(BasicBlock(2, 2), BasicBlock(2, 2))
        self.layer2 = nn.Sequential(BasicBlock(2, 3, 2), BasicBlock(3, 3))
        self.fc = nn.Linear(3, 2)

    def forward(self, x):
        return self.fc(self.layer2(self.layer1(self.bn1(self.conv1(x)).relu())).mean((2, 3)))


class Autoencoder(nn.Module):
    """`down` and `up` have weights of one shape, and the spectral_norm of `mix` has two axes."""

    def __init__(self):
        super().__init__()
        self.down = nn.Conv1d(2, 4, 2, 2)
        self.act1 = nn.PReLU(init=0.1)
        self.decoder = nn.Sequential(
            nn.ConvTranspose1d(4, 6, 2, groups=2), nn.BatchNorm1d(6), nn.Conv1d(6, 4, 2))
        self.act2 = nn.PReLU(init=0.6)
        self.mix = nn.utils.spectral_norm(nn.ConvTranspose1d(4, 4, 1))
        self.up = nn.ConvTranspose1d(4, 2, 2, 2)

    def forward(self, x):
        return self.up(self.mix(self.act2(self.decoder(self.act1(self.down(x))))))


class Named(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(2, 3, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(3, eps=0.01)
        self.conv2 = nn.Conv2d(3, 3, 3, groups=3)
        self.bn2 = nn.BatchNorm2d(3, eps=0.01, affine=False)
        self.fc2 = nn.Linear(12, 12)
        self.fc10 = nn.Linear(12, 12)
        self.head = nn.Linear(12, 2)

    def forward(self, x):
        x = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu().flatten(1)
        return self.head(self.fc10(self.fc2(x).tanh()).tanh())


def sequential():
    """Only the second of its BatchNorms can fold."""
    return nn.Sequential(
        nn.BatchNorm1d(4), nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Tanh(),
        nn.Linear(4, 4), nn.ReLU(), nn.BatchNorm1d(4), nn.Linear(4, 2),
    )


def stored_indirectly():
    """Each way in which torch.nn.utils and save_model store a weight."""
    def linear(outputs=4):
        return nn.Linear(4, outputs).double()

    def pruned(layer, name):
        return prune.l1_unstructured(layer, name, 0.3)

    first, twin, shared = linear(), linear(), linear()
    twin.weight = first.weight
    layers = [
        parametrizations.weight_norm(nn.Conv1d(2, 3, 3).double()),
        parametrizations.spectral_norm(nn.Conv1d(3, 2, 2).double(), dim=1),
        parametrizations.weight_norm(linear(), dim=1),
        parametrizations.spectral_norm(linear()),
        parametrizations.spectral_norm(linear(), dim=1),
        nn.utils.weight_norm(linear(), dim=None),
        nn.utils.spectral_norm(linear()),
        pruned(pruned(linear(), "weight"), "bias"),
        pruned(nn.utils.weight_norm(linear()), "weight_v"),
        first, twin, shared, shared, linear(2),
    ]
    modules = [module for layer in layers for module in (layer, nn.Tanh())]
    model = nn.Sequential(*modules[:4], nn.Flatten(), *modules[4:])
    for parameter in model.parameters():
        parameter.data.mul_(2)  # or each length would be that of its direction
    model(torch.zeros(1, 2, 5).double())
    return model


def every_layer():
    return nn.Sequential(
        Function(lambda x: x.permute(0, 3, 1, 2)), nn.BatchNorm2d(2),
        nn.Conv2d(2, 4, (3, 2), stride=(1, 2), padding=1, groups=2, bias=False), nn.ReLU(),
        nn.MaxPool2d(2, stride=1, dilation=2),
        nn.AvgPool2d(2, padding=1, ceil_mode=True, count_include_pad=False),
        nn.LayerNorm((4, 3, 2)), nn.Flatten(2),
        nn.Conv1d(4, 3, 2, dilation=2), Function(lambda x: x * torch.sigmoid(1.702 * x)),
        nn.Softmax(1), nn.Sequential(nn.AdaptiveAvgPool1d(1), nn.Flatten()),
        Residual(nn.Linear(3, 3), nn.LeakyReLU(0.2),
                 Residual(nn.LayerNorm(3, eps=0.01), nn.GELU()), nn.BatchNorm1d(3)),
        Residual(nn.Linear(3, 3, bias=False)),
        nn.Dropout(0.25), nn.Flatten(), nn.Linear(3, 2), nn.LogSoftmax(1),
    )


def every_branch(slopes):
    kept = {}
    return nn.Sequential(
        nn.Sequential(nn.Conv2d(2, 4, 3, 1, 1, padding_mode="reflect", bias=False), nn.BatchNorm2d(4)),
        nn.PReLU(slopes), Function(lambda x: kept.update(early=x) or x),
        Branches(lambda *results: sum(results),
                 [nn.Conv2d(4, 4, 3, 1, 1, padding_mode="circular"), nn.ReLU(), nn.BatchNorm2d(4, 0.01, 0.5)],
                 [nn.Conv2d(4, 4, 1), nn.Tanh()], []),
        Branches(torch.mul, [], [nn.AdaptiveAvgPool2d(1), nn.Conv2d(4, 4, 1), nn.Sigmoid()]),
        Branches(lambda value, gate: value * gate.sigmoid() - gate,
                 [Residual(nn.Conv2d(4, 4, 1))], [Function(lambda x: x.amax(1, keepdim=True))]),
        nn.MaxPool2d(2),
        Branches(lambda *results: torch.cat(results, 1),
                 [nn.ConvTranspose2d(4, 2, (3, 2), 2, groups=2), nn.Tanh()],
                 [nn.Upsample(scale_factor=2), nn.ReplicationPad2d((0, 0, 1, 0)), Function(lambda x: x[:, 1:3])],
                 [Function(lambda _: kept["early"])]),
        nn.LayerNorm(4, 0.1, bias=False), nn.Flatten(2),
        hooked(nn.Conv1d(8, 3, 2, dilation=2), lambda x: nn.functional.pad(x, (2, 0))),
        nn.ConvTranspose1d(3, 2, 3, 2, 1, 1, bias=False), Function(lambda x: x[:, :, 3:9]),
        without_weight(nn.LayerNorm((2, 6), eps=0.01)),
        Branches(torch.add, [Function(lambda x: x.sum(1))], [Function(lambda x: x.amin(1))]),
        nn.Flatten(), nn.BatchNorm1d(6), nn.Linear(6, 2),
    )


def hooked(module, before):
    module.register_forward_pre_hook(lambda _, inputs: before(*inputs))
    return module


def without_weight(module):
    module.weight = None
    return module


def outputs_line(name, model, shape):
    x = torch.sin(torch.arange(SAMPLES * math.prod(shape)).double() + 1).view(SAMPLES, *shape)
    y = model.double().eval()(x)
    return " ".join([name, *(f"{value:.17g}" for value in y.flatten().tolist())])


def write_fixture(name, model, shape, dtype=torch.float32):
    with torch.no_grad():
        for key, tensor in model.state_dict().items():
            if tensor.dim() == 1:
                tensor.uniform_(*((0.5, 1.5) if key.endswith(("weight", "var")) else (-0.4, 0.4)))
    save_file(model.to(dtype).state_dict(), FOLDER / f"{name}.safetensors")
    return outputs_line(name, model, shape)


torch.manual_seed(1)
lines = [write_fixture("torch_named", Named(), (2, 4, 4))]
for suffix, dtype in {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32,
                      "f64": torch.float64}.items():
    lines.append(write_fixture(f"torch_{suffix}", sequential().double(), (4,), dtype))

indirect = stored_indirectly()
save_model(indirect, FOLDER / "torch_indirect.safetensors")
lines.append(outputs_line("torch_indirect", indirect, (2, 5)))

own = every_layer()
own.load_state_dict(load_file(FOLDER / "version1_model.safetensors"), strict=True)
lines.append(outputs_line("version1_model", own, (6, 6, 2)))

own = every_branch(slopes=4)
own.load_state_dict(load_file(FOLDER / "version2_model.safetensors"), strict=True)
lines.append(outputs_line("version2_model", own, (2, 5, 4)))
lines.append(write_fixture("torch_branches", every_branch(slopes=1), (2, 5, 4)))
lines.append(write_fixture("torch_resnet", ResNet(), (1, 4, 4)))
lines.append(write_fixture("torch_autoencoder", Autoencoder(), (2, 4)))
lines.append(write_fixture("torch_recurrent", Tagger(), (2, 5)))
(FOLDER / "outputs.txt").write_text("\n".join(lines) + "\n")
