"""A network with its weights and data, from the folder that Kinglet's worker wrote."""

import json
from pathlib import Path

import numpy as np


def as_image(shape):
    """A signal is an image of one row, and its filters likewise."""
    return [*shape[:-1], 1, shape[-1]]


def run_layers(layers, parameters, x, apply):
    """`apply(layer, tensors, x)` runs any layer but a container. Each container comes before the
    layers in it, and `parameters` is an iterator over the tensors of all."""
    for layer, inner in outermost(layers):
        if layer["kind"] == "Block":
            x = run_layers(inner, parameters, x, apply)
        elif layer["kind"] == "Add":
            first, second = (
                run_layers([branch, *rest], parameters, x, apply)
                for branch, rest in outermost(inner)
            )
            x = first + second
        else:
            x = apply(layer, [next(parameters) for _ in layer["tensors"]], x)
    return x


def outermost(layers):
    if not layers:
        return []
    end = 1 + layers[0]["inner_count"]
    return [(layers[0], layers[1:end]), *outermost(layers[end:])]


class Problem:
    """Arrays come in Kinglet's layouts, which are PyTorch's default ones."""

    def __init__(self, folder):
        self.folder = Path(folder)
        description = json.loads((self.folder / "problem.json").read_text())
        self.layers = description["layers"]
        self.loss = description["loss"]
        self.adam = description["adam"]
        self.batch = description["batch"]

    def read(self, name, dtype=np.float32):
        return np.fromfile(self.folder / name, dtype)

    def inputs(self):
        shape = self.layers[0]["input"]
        shape = as_image(shape) if len(shape) == 2 else shape
        return self.read("inputs").reshape(self.batch, *shape)

    def targets(self):
        if self.loss == "cross_entropy":
            return self.read("labels", np.int32)
        return self.read("targets").reshape(self.batch, -1)

    def parameters(self, channels_last=False):
        """The weights and the biases of each layer in turn.

        With `channels_last`, a Dense after Flatten takes its inputs in [H][W][C] order, so that
        flattening a channels-last image moves nothing.
        """
        values = self.read("parameters")
        tensors = []
        for before, layer in zip([None, *self.layers], self.layers):
            for shape in layer["tensors"]:
                tensor, values = np.split(values, [np.prod(shape)])
                if channels_last and len(shape) == 2 and before and before["kind"] == "Flatten":
                    tensor = tensor.reshape(-1, *before["input"]).transpose(0, 2, 3, 1)
                tensors.append(tensor.reshape(as_image(shape) if len(shape) == 3 else shape))
        return tensors
