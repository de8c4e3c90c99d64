"""Writes a problem's network as an ONNX model with fixed shapes."""

import onnx
from onnx import helper, numpy_helper

OPERATORS = {
    "Block": [],  # its layers follow it
    "Dense": ["Gemm"],
    "Conv": ["Conv"],
    "MaxPool": ["MaxPool"],
    "GlobalAvgPool": ["GlobalAveragePool", "Flatten"],
    "Flatten": ["Flatten"],
}


def attributes(layer):
    if "kernel" not in layer:
        return {"transB": 1} if layer["kind"] == "Dense" else {}
    pads = layer["before"] + layer["after"]
    window = {"kernel_shape": layer["kernel"], "strides": layer["stride"], "pads": pads}
    return {**window, "group": layer["groups"]} if "groups" in layer else window


def write_onnx_model(problem):
    tensors = [
        numpy_helper.from_array(each, f"p{i}") for i, each in enumerate(problem.parameters())
    ]
    remaining = iter(tensors)
    nodes = []

    def append(operator, parameters=(), **settings):
        source = nodes[-1].output[0] if nodes else "x"
        nodes.append(
            helper.make_node(operator, [source, *parameters], [f"v{len(nodes)}"], **settings)
        )

    for layer in problem.layers:
        parameters = [next(remaining).name for _ in layer["tensors"]]
        for operator in OPERATORS[layer["kind"]]:
            append(operator, parameters, **attributes(layer))
        if "activation" in layer:
            append(layer["activation"])
    nodes[-1].output[0] = "y"

    def port(name, shape):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [problem.batch, *shape])

    x, y = port("x", problem.layers[0]["input"]), port("y", problem.layers[-1]["output"])
    graph = helper.make_graph(nodes, "network", [x], [y], tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, problem.folder / "model.onnx")
