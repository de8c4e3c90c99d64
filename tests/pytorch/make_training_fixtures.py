#!/usr/bin/env python3
"""Writes training.txt beside this script: what PyTorch computes for the cases of training_test.cpp.

Each line is a name and its values. Data and starting weights are multiples of 2^-10, so that they
are short and exact in float; results are computed in double.
"""

import copy
from pathlib import Path

import torch
from torch import nn, optim
from torch.nn import functional
from torch.nn.utils import clip_grad_norm_, parameters_to_vector
from torch.optim import lr_scheduler

SAMPLES = 19
STEPS = 10


def short(values):
    return (values.double() * 1024).round() / 1024


torch.manual_seed(1)
start = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 3)).double()
for parameter in start.parameters():
    parameter.data = short(2 * parameter.data)
x = short(torch.randn(SAMPLES, 3))
y = short(torch.rand(SAMPLES, 3))
labels = torch.randint(3, (SAMPLES,))
weights = short(2 * torch.rand(SAMPLES)) * (torch.arange(SAMPLES) % 5 != 0)
class_weights = torch.tensor([0.5, 2, 1.25]).double()
rows = {
    "start": parameters_to_vector(start.parameters()),
    "x": x, "y": y, "labels": labels, "weights": weights,
    "jacobian": torch.stack([torch.autograd.functional.jacobian(start, sample) for sample in x]),
}


def loss_case(name, loss_of):
    """The loss, then its gradient."""
    loss = loss_of(start(x))
    gradient = parameters_to_vector(torch.autograd.grad(loss, list(start.parameters())))
    rows[name] = torch.cat([loss.reshape(1), gradient])


def smoothed(outputs, **options):
    return functional.cross_entropy(outputs, labels, class_weights, label_smoothing=0.2, **options)


loss_case("absolute", lambda outputs: functional.l1_loss(outputs, y))
loss_case("huber", lambda outputs: functional.huber_loss(outputs, y, delta=0.6))
loss_case("binary", lambda outputs: functional.binary_cross_entropy_with_logits(outputs, y))
loss_case("smoothing", lambda outputs: functional.cross_entropy(outputs, labels, label_smoothing=0.2))
loss_case("class_weights", lambda outputs: functional.cross_entropy(outputs, labels, class_weights))
loss_case("both", smoothed)
loss_case("weighted_both", lambda outputs:
          smoothed(outputs, reduction="none") @ weights / (class_weights[labels] @ weights))
loss_case("weighted_squared", lambda outputs:
          functional.mse_loss(outputs, y, weight=weights[:, None].expand_as(y)))
loss_case("gaussian", lambda outputs:
          functional.gaussian_nll_loss(outputs[:, 0], y[:, 0], outputs[:, 1].exp()))
loss_case("action", lambda outputs:
          functional.huber_loss(outputs.gather(1, labels[:, None]), y[:, :1]))


def optimizer_case(name, make, l1=0, l2=0, clip=None, schedule=None, frozen_steps=()):
    """Each step's loss, then the last weights. The first layer is frozen in `frozen_steps`."""
    network = copy.deepcopy(start)
    optimizer = make(network.parameters())
    scheduler = schedule and schedule(optimizer)
    losses = []
    for step in range(STEPS):
        network[0].requires_grad_(step not in frozen_steps)
        trainable = parameters_to_vector(p for p in network.parameters() if p.requires_grad)
        optimizer.zero_grad()
        losses.append(functional.mse_loss(network(x), y)
                      + l1 * trainable.abs().sum() + l2 * trainable.square().sum())
        losses[-1].backward()
        if clip:
            clip_grad_norm_(network.parameters(), clip)
        optimizer.step()
        if scheduler:
            scheduler.step()
    rows[name] = torch.cat([torch.stack(losses), parameters_to_vector(network.parameters())])


def warm_cosine(optimizer):
    return lr_scheduler.SequentialLR(optimizer, milestones=[3], schedulers=[
        lr_scheduler.LinearLR(optimizer, start_factor=1 / 3, total_iters=2),
        lr_scheduler.CosineAnnealingLR(optimizer, 7, eta_min=0.25 * optimizer.defaults["lr"])])


optimizer_case("adamw_defaults", optim.AdamW)
optimizer_case("adamw", lambda p: optim.AdamW(p, 0.02, (0.8, 0.99), 1e-6, 0.5))
optimizer_case("sgd_defaults", optim.SGD)
optimizer_case("momentum", lambda p: optim.SGD(p, 0.1, 0.9, weight_decay=0.05))
optimizer_case("nesterov", lambda p: optim.SGD(p, 0.1, 0.9, weight_decay=0.05, nesterov=True))
optimizer_case("penalties", lambda p: optim.SGD(p, 0.1), l1=0.01, l2=0.02)
optimizer_case("clipping", lambda p: optim.SGD(p, 0.3, weight_decay=0.05), l2=0.02, clip=0.5)
optimizer_case("cosine", lambda p: optim.AdamW(p, 0.02, weight_decay=0.5), schedule=warm_cosine)
optimizer_case("decay", lambda p: optim.SGD(p, 0.1, 0.5),
               schedule=lambda optimizer: lr_scheduler.StepLR(optimizer, 3, 0.5))
optimizer_case("frozen_adam", lambda p: optim.Adam(p, 0.02, weight_decay=0.1), l1=0.01, clip=0.5,
               frozen_steps=range(2, 6))
optimizer_case("frozen_sgd", lambda p: optim.SGD(p, 0.1, 0.9), frozen_steps=range(2, 6))

with Path(__file__).with_name("training.txt").open("w") as file:
    for key, values in rows.items():
        print(key, *(f"{value:.14g}" for value in values.flatten().tolist()), file=file)
