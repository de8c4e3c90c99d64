#!/usr/bin/env python3
"""Writes pytorch.txt beside this script: what autograd computes for pytorch_test.cpp.

Each line is a name and its values. Data and starting weights are multiples of 2^-10, so that they
are exact in float; results are computed in double.
"""

from pathlib import Path

import torch
from torch import nn
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

SAMPLES = 7


def short(values):
    return (values.double() * 1024).round() / 1024


def network(*layers):
    model = nn.Sequential(*layers).double()
    for parameter in model.parameters():
        parameter.data = short(2 * parameter.data)
    return model


def gradient(value, by):
    return torch.autograd.grad(value.sum(), by, create_graph=True)[0]


torch.manual_seed(1)
field = network(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 4), nn.GELU(), nn.Linear(4, 1))
normed = network(nn.Linear(2, 3, bias=False), nn.BatchNorm1d(3))
scale = torch.full((2,), 0.75, dtype=torch.double, requires_grad=True)
x = short(torch.randn(SAMPLES, 2)).requires_grad_()
labels = torch.randint(3, (SAMPLES,))
rows = {
    "field": parameters_to_vector(field.parameters()),
    "normed": parameters_to_vector(normed.parameters()),
    "x": x,
    "labels": labels,
}


def case(name, results):
    """The results, and then their mean with its gradient by the field and the scale."""
    parts = torch.autograd.grad(
        results.mean(), [*field.parameters(), scale], materialize_grads=True
    )
    rows[name] = results
    rows[name + "_gradient"] = torch.cat([results.mean().reshape(1), parameters_to_vector(parts)])


u = field(x)[:, 0]
u_x, u_t = gradient(u, x).unbind(1)
case("burgers", (u_t + u * u_x - scale[0] * gradient(u_x, x)[:, 0]) ** 2)

mixed = field(x * scale)[:, 0]
for index in (0, 1, 1, 0):
    mixed = gradient(mixed, x)[:, index]
case("fourth_order", mixed**2)

inner = torch.sin(x * scale)
case("forces", (gradient(field(inner) * field(x), inner) + x) ** 2)

logits = torch.cat([field(x), x * scale], 1)
chosen = logits.log_softmax(1).gather(1, labels[:, None])[:, 0]
spread = logits.logsumexp(1) * logits.max(1).values.detach() + logits.softmax(1)[:, 2]
case("classes", spread - chosen + logits.clamp(-0.25, 0.5).sum(1) + logits.floor().mean(1))

# Two terms, with three calls of a BatchNorm in each step, and one clipped gradient for all.
trained = [*normed.parameters(), scale]
adam = torch.optim.Adam(trained, lr=0.05)
losses = []
for _ in range(5):
    adam.zero_grad()
    first = normed(x)
    loss = (first * normed(torch.cos(x * scale))).mean()
    loss = loss + 3 * torch.exp(normed(x[:4]) * field(x[:4])).mean()
    loss.backward()
    clip_grad_norm_(trained, 0.5)
    adam.step()
    losses.append(loss.reshape(1))
rows["steps"] = torch.cat([*losses, parameters_to_vector(trained), normed.eval()(x).flatten()])

with open(Path(__file__).with_name("pytorch.txt"), "w") as file:
    for name, values in rows.items():
        print(name, *(f"{value:.14g}" for value in values.flatten().tolist()), file=file)
