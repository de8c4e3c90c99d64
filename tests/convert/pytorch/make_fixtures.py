#!/usr/bin/env python3
"""Writes recurrent networks beside this script, with both of PyTorch's ONNX exporters.

outputs.txt gets a line for each: its name, then what PyTorch computes for two samples of
`scattered` in models.hpp. It needs onnx and onnxscript.
"""

from pathlib import Path

import onnx
import torch
from torch import nn

FOLDER = Path(__file__).parent


class Recurrent(nn.Module):
    def __init__(self, cell, head, choose, has_state=False):
        super().__init__()
        self.cell, self.head, self.choose = cell, head, choose
        self.state = nn.Parameter(torch.randn(2, 1, 1, 2)) if has_state else None

    def forward(self, x):
        if self.state is None:
            return self.head(self.choose(*self.cell(x)))
        state = tuple(part.expand(-1, x.shape[0], -1) for part in self.state)
        return self.head(self.choose(*self.cell(x, state)))


def cell(kind, **options):
    return kind(3, 2, batch_first=True, **options)


torch.manual_seed(1)
networks = {
    "every_step": Recurrent(cell(nn.LSTM, bidirectional=True), nn.Linear(4, 1), lambda y, _: y),
    "last_step": Recurrent(cell(nn.LSTM), nn.Linear(2, 1), lambda y, _: y[:, -1], has_state=True),
    "final_states": Recurrent(
        cell(nn.GRU, num_layers=2, bidirectional=True),
        nn.Linear(4, 1),
        lambda _, h: torch.cat([h[-2], h[-1]], 1),
    ),
}
x = torch.sin(2.4 * torch.arange(1, 25).double()).float().view(2, 4, 3)
exporters = {
    "dynamo": {"dynamo": True, "dynamic_shapes": ({0: torch.export.Dim("batch")},)},
    "legacy": {"dynamo": False, "dynamic_axes": {"x": {0: "batch"}}},
}
lines = []
for name, network in networks.items():
    for exporter, options in exporters.items():
        path = FOLDER / f"{name}_{exporter}.onnx"
        torch.onnx.export(
            network.eval(), (x,), path, input_names=["x"], external_data=False, **options
        )
        model = onnx.load(path)
        graph = model.graph
        for part in [graph, *graph.node, *graph.input, *graph.output, *graph.initializer]:
            part.ClearField("metadata_props")  # stack traces
        graph.ClearField("value_info")
        onnx.save(model, path)
        lines.append(" ".join([path.name, *(f"{y:.9g}" for y in network(x).flatten().tolist())]))
(FOLDER / "outputs.txt").write_text("\n".join(lines) + "\n")
