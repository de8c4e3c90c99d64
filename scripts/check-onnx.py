#!/usr/bin/env python3
"""Checks `kinglet convert` against ONNX Runtime. Needs numpy, onnx and onnxruntime.

Each .onnx or .safetensors file is converted to a header, which is compiled and run, and to ONNX,
which must pass onnx.checker. Both must give what ONNX Runtime gives for the original file (for a
.safetensors file, what each other gives), within 1e-4, or 2e-3 with float16.
"""

import argparse
import json
import os
import shlex
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-4
HALF_TOLERANCE = 2e-3
BATCHES = 4

PROGRAM = """
#include <cstdio>
#include "network.hpp"
int main() {
  using Real = std::remove_cvref_t<decltype(network::weights[0])>;
  static std::array<Real, network::Net::input_size> x;
  static std::array<Real, network::Net::output_size> y;
  static network::Workspace workspace;
  while (std::fread(&x, sizeof x, 1, stdin) == 1 && network::predict(x, y, workspace)) {
    std::fwrite(&y, sizeof y, 1, stdout);
  }
}
"""


def run(*command, given=None):
    result = subprocess.run([str(word) for word in command], input=given, capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(result.stderr.decode(errors="replace").strip()[:2000])
    return result.stdout


def ports_of(path, role):
    """The name and the size of each input or output in a file that Kinglet wrote."""
    contents = path.read_bytes()
    metadata = json.loads(contents[8 : 8 + struct.unpack_from("<Q", contents)[0]])["__metadata__"]
    return {port["name"]: port["size"] for port in json.loads(metadata[f"kinglet.{role}"])}


def settings(arguments, separator):
    pairs = (argument.rsplit("=", 1) for argument in arguments)
    return {name: [float(word) for word in text.split(separator)] for name, text in pairs}


def random_inputs(model, options, random):
    shapes, fixed = settings(options.shape, "x"), settings(options.fix, ",")
    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = {}
    for port in (port for port in model.graph.input if port.name not in stored):
        kind = onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
        own = [size.dim_value or 1 for size in port.type.tensor_type.shape.dim]
        shape = [int(size) for size in shapes.get(port.name, own)]
        if port.name in fixed:
            values = np.resize(fixed[port.name], shape)
        else:
            values = random.standard_normal(shape) if kind.kind == "f" else random.integers(0, 2, shape)
        inputs[port.name] = np.asarray(values, kind)
    return inputs


def samples_of(tensors, sizes):
    """A row for each sample. A classifier's output may be a table for each."""
    parts = []
    for name, size in sizes.items():
        tensor = tensors[name]
        rows = [list(table.values()) for table in tensor] if isinstance(tensor, list) else tensor
        parts.append(np.reshape(rows, (-1, size)))
    return np.hstack(parts)


def has_halves(model):
    inferred = onnx.shape_inference.infer_shapes(model).graph
    values = (*inferred.input, *inferred.value_info)
    return any(value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16 for value in values)


def difference(actual, expected):
    if actual.shape != expected.shape:
        raise RuntimeError(f"{actual.size} outputs in place of {expected.size}")
    return np.max(np.abs(actual - expected))


def check(path, options, folder):
    written, converted = folder / "written.onnx", folder / "network.safetensors"
    flags = [f"--{flag}={text}" for flag in ("output", "shape", "fix") for text in getattr(options, flag)]
    run(options.kinglet, "convert", path, converted, *flags)
    run(options.kinglet, "convert", converted, written)
    onnx.checker.check_model(str(written), full_check=True)
    ours = onnxruntime.InferenceSession(written)
    port = ours.get_inputs()[0]
    if path.suffix == ".onnx":
        model, inputs, outputs = onnx.load(path), ports_of(converted, "inputs"), ports_of(converted, "outputs")
    else:
        model, inputs = onnx.load(written), {"input": np.prod(port.shape[1:])}
        outputs = {"output": np.prod(ours.get_outputs()[0].shape[1:])}
    for name in outputs.keys() - {output.name for output in model.graph.output}:
        model.graph.output.add().name = name
    original = onnxruntime.InferenceSession(model.SerializeToString())

    random = np.random.default_rng(1)
    batches = [random_inputs(model, options, random) for _ in range(BATCHES)]
    results = [dict(zip(outputs, original.run(list(outputs), batch))) for batch in batches]
    expected = np.vstack([samples_of(result, outputs) for result in results]).ravel()
    samples = np.vstack([samples_of(batch, inputs) for batch in batches]).reshape(-1, *port.shape[1:])
    samples = samples.astype(np.float64 if port.type == "tensor(double)" else np.float32)
    errors = {"written ONNX": difference(np.ravel(ours.run(None, {port.name: samples})), expected)}

    if not options.no_header:
        run(options.kinglet, "convert", path, folder / "network.hpp", *flags)
        (folder / "program.cpp").write_text(PROGRAM)
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        run(*compiler, "-std=c++20", f"-I{ROOT}/include", folder / "program.cpp", "-o", folder / "program")
        output = run(folder / "program", given=samples.tobytes())
        errors["header"] = difference(np.frombuffer(output, samples.dtype), expected)
    return errors, HALF_TOLERANCE if has_halves(model) else TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--kinglet", default=ROOT / "build" / "kinglet", help="the command")
    parser.add_argument("--no-header", action="store_true", help="compile nothing")
    for flag in ("--output", "--shape", "--fix"):
        parser.add_argument(flag, action="append", default=[], help="as for kinglet convert")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)

    failures = 0
    for path in options.files:
        with tempfile.TemporaryDirectory() as folder:
            try:
                errors, tolerance = check(path, options, Path(folder))
                passed = all(error <= tolerance for error in errors.values())
                report = ", ".join(f"{name} {error:.1e}" for name, error in errors.items())
            except Exception as error:  # each tool has exceptions of its own
                passed, report = False, str(error)
        print(f"{'ok    ' if passed else 'FAILED'} {path.name}: {report}", flush=True)
        failures += not passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
