"""A network with its weights and data, from the folder that Kinglet's worker wrote."""

import json
from pathlib import Path

import numpy as np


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
        return self.read("inputs").reshape(self.batch, *self.layers[0]["input"])

    def targets(self):
        if self.loss == "cross_entropy":
            return self.read("labels", np.int32)
        return self.read("targets").reshape(self.batch, -1)

    def parameters(self, channels_last=False):
        """The weights and the biases of each Dense and Conv in turn.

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
                tensors.append(tensor.reshape(shape))
        return tensors
