#!/usr/bin/env python3
"""Checks `kinglet convert` against ONNX Runtime. Needs numpy, onnx and onnxruntime.

Each .onnx or .safetensors file is converted to a header, which is compiled and run, and to ONNX,
which must pass onnx.checker. Both must give what ONNX Runtime gives for the original file (for a
.safetensors file, what each other gives), within 1e-4.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-4
BATCHES = 4
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}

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


def scores(session, x):
    """The last output, which for a classifier may be a table for each sample."""
    port = session.get_inputs()[0]
    output = session.run(None, {port.name: x.astype(TYPES[port.type])})[-1]
    if isinstance(output, list):
        output = [list(table.values()) for table in output]
    return np.ravel(output)


def difference(actual, expected):
    if actual.shape != expected.shape:
        raise RuntimeError(f"{actual.size} outputs in place of {expected.size}")
    return np.max(np.abs(actual - expected))


def check(path, options, folder):
    written = folder / "written.onnx"
    run(options.kinglet, "convert", path, folder / "network.safetensors")
    run(options.kinglet, "convert", folder / "network.safetensors", written)
    onnx.checker.check_model(str(written), full_check=True)
    ours = onnxruntime.InferenceSession(written)
    original = onnxruntime.InferenceSession(path) if path.suffix == ".onnx" else ours

    port = original.get_inputs()[0]
    shape = [size if isinstance(size, int) else 3 for size in port.shape]
    x = (2 * np.random.default_rng(1).standard_normal([BATCHES, *shape])).astype(TYPES[port.type])
    expected = np.concatenate([scores(original, batch) for batch in x])
    samples = x.reshape(-1, *ours.get_inputs()[0].shape[1:]).astype(TYPES[ours.get_inputs()[0].type])
    errors = {"written ONNX": difference(scores(ours, samples), expected)}

    if not options.no_header:
        run(options.kinglet, "convert", path, folder / "network.hpp")
        (folder / "program.cpp").write_text(PROGRAM)
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        run(*compiler, "-std=c++20", f"-I{ROOT}/include", folder / "program.cpp", "-o", folder / "program")
        output = run(folder / "program", given=samples.tobytes())
        errors["header"] = difference(np.frombuffer(output, samples.dtype), expected)
    return errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--kinglet", default=ROOT / "build" / "kinglet", help="the command")
    parser.add_argument("--no-header", action="store_true", help="compile nothing")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)

    failures = 0
    for path in options.files:
        with tempfile.TemporaryDirectory() as folder:
            try:
                errors = check(path, options, Path(folder))
                passed = all(error <= TOLERANCE for error in errors.values())
                report = ", ".join(f"{name} {error:.1e}" for name, error in errors.items())
            except Exception as error:  # each tool has exceptions of its own
                passed, report = False, str(error)
        print(f"{'ok    ' if passed else 'FAILED'} {path.name}: {report}", flush=True)
        failures += not passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
