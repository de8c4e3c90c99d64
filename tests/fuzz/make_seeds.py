#!/usr/bin/env python3
"""Usage: make_seeds.py TARGET FOLDER KINGLET_COMMAND

Writes a fuzz target's first inputs to FOLDER/seeds, and its dictionary to FOLDER/dictionary.
"""

import gzip
import io
import json
import re
import struct
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAVED = sorted(ROOT.glob("tests/files/*.safetensors"))
TARGET, FOLDER, COMMAND = sys.argv[1], Path(sys.argv[2]), sys.argv[3]


def idx_seeds():
    for code, letter in {8: "B", 9: "b", 11: "h", 12: "i", 13: "f", 14: "d"}.items():
        plain = struct.pack(f">HBB2I6{letter}", 0, code, 2, 2, 3, *range(6))
        yield from (plain, gzip.compress(plain), gzip.compress(plain[:9]) + gzip.compress(plain[9:]))


def csv_seeds():
    tables = [
        "1,2.5,-3e2\n4,.5,6\n",
        '\ufeffa,"b ""c""",y\r\n1,"2",cat\r\n\r\n3,nan,"d\no,g"\r\n',
        "A title\n\n# note\na;b;y\n1,5;1.234,5;0\n-2,25;;1\n",
        "sep=;\n% note\n1;2\n// note\n3;inf\n",
        "  1   2\t3\r  4   5\t6\r",
        ",a\ty\n0\t1,000.5\tTrue\n1\tNA\tFalse",
    ]
    for table in tables:
        forms = [table.encode(code) for code in ("utf-8", "utf-16", "utf-16-be")]
        for form in [*forms, gzip.compress(forms[0])]:
            yield from (bytes([options]) + form for options in (0, 16, 160))


def npy_seeds():
    types = ["|b1", "|u1", "<i2", ">i4", "<u8", "<f2", ">f4", "<f8", "<f16"]
    for number, kind in enumerate(types):
        header = repr({"descr": kind, "fortran_order": number % 2 == 0, "shape": (2, 1, 3)}) + "\n"
        version = 1 + number % 3
        length = struct.pack("<H" if version == 1 else "<I", len(header))
        plain = b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + bytes(6 * int(kind[2:]))
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED * (number % 2)) as arrays:
            for name in ("w.npy", "x.npy"):
                with arrays.open(name, "w", force_zip64=number < 5) as member:
                    member.write(plain)
        yield from (plain, gzip.compress(plain), archive.getvalue())


def model_seeds():
    for path in SAVED:
        contents = path.read_bytes()
        yield contents
        header = json.loads(contents[8 : 8 + struct.unpack_from("<Q", contents)[0]])
        network = json.loads(header.get("__metadata__", {}).get("kinglet.network", '{"layers":[]}'))
        alone = [{"input": shape, "layers": [layer]}
                 for layer in network["layers"] for shape in ([3], [4, 6], [4, 6, 5])]
        yield from (json.dumps(one, separators=(",", ":")).encode() for one in [network, *alone])


def field(number, contents):
    """A short protobuf field of bytes."""
    return bytes([number << 3 | 2, len(contents)]) + contents


def onnx_seeds():
    converted = FOLDER / "converted.onnx"
    for path in ROOT.glob("tests/files/version*.safetensors"):
        subprocess.run([COMMAND, "convert", path, converted], check=True, stdout=subprocess.DEVNULL)
        yield converted.read_bytes()
    # A second graph is merged into the first. This one's tensor is 4 floats of external data.
    places = {b"location": b"weights", b"offset": b"8", b"length": b"16"}
    entries = b"".join(field(13, field(1, key) + field(2, text)) for key, text in places.items())
    yield converted.read_bytes() + field(7, field(5, b"\x08\4\x10\1\x70\1" + field(8, b"w") + entries))
    for path in sorted(Path("/usr/share/libonnx-testdata/data").glob("*/*/model.onnx")):
        if path.stat().st_size < 2000:
            yield path.read_bytes()


def amp_seeds() -> Iterator[bytes]:
    def filled(size: int, *inner: int) -> list[object]:
        return [filled(*inner) if inner else 0.5 for _ in range(size)]

    def nam(kind: str, config: object, count: int) -> dict[str, object]:
        return {"version": "0.7.0", "architecture": kind, "config": config,
                "weights": filled(count), "sample_rate": 48000}

    def keras(kind: str, *shapes: tuple[int, ...], **more: object) -> dict[str, object]:
        return {"type": kind, "activation": "tanh", "shape": [None, None, 2],
                "weights": [filled(*shape) for shape in shapes], **more}

    array = {"input_size": 1, "condition_size": 1, "channels": 1, "dilations": [1, 9]}
    old = {**array, "head_size": 1, "head_bias": True, "kernel_size": 2, "activation": "Tanh",
           "gated": True}
    new = {**array, "head": {"out_channels": 1, "kernel_size": 2, "bias": False},
           "kernel_sizes": [1, 2], "activation": {"type": "PReLU", "negative_slopes": [0.1]},
           "gating_mode": ["none", "blended"], "layer1x1": {"active": False, "groups": 1},
           "head1x1": {"active": True, "out_channels": 1, "groups": 1}}
    head = {"channels": 1, "out_channels": 1, "kernel_sizes": [2], "activation": "ReLU"}
    lstm = nam("LSTM", {"input_size": 1, "hidden_size": 1, "num_layers": 1}, 16)
    layers = [keras("dense", (1, 2), (2,)), keras("gru", (2, 6), (2, 6), (2, 6)),
              keras("conv1d", (2, 1, 2), (2,), kernel_size=[2], dilation=[3], groups=2),
              keras("lstm", (2, 8), (2, 8), (8,)), keras("prelu", (1, 2)),
              keras("batchnorm", (2,), (2,), epsilon=0.01)]
    tensors = {"rec.weight_ih_l0": filled(3, 1), "rec.weight_hh_l0": filled(3, 1),
               "rec.bias_ih_l0": filled(3), "rec.bias_hh_l0": filled(3), "lin.weight": filled(1, 1)}
    settings = {"unit_type": "GRU", "input_size": 1, "hidden_size": 1, "output_size": 1, "skip": 1}
    for model in (nam("WaveNet", {"layers": [old]}, 24),
                  nam("WaveNet", {"layers": [old, new], "head": head}, 45), lstm,
                  nam("SlimmableContainer", {"submodels": [{"max_value": 1, "model": lstm}]}, 0),
                  {"in_shape": [None, None, 1], "layers": layers, "in_gain": 6},
                  {"model_data": settings, "state_dict": tensors}):
        yield json.dumps(model, separators=(",", ":")).encode()


def words_in(*patterns):
    """The short string literals of the sources, as libFuzzer spells them."""
    text = "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(set(re.findall(r'"[\w.<>|=-]{1,32}"', text, re.ASCII)))


SEEDS, *SOURCES = {
    "amp": (amp_seeds, "src/formats/amps/*"),
    "csv": (csv_seeds, "src/data/csv/*"),
    "idx": (idx_seeds, "src/data/idx*"),
    "model": (model_seeds, "src/formats/safetensors/*", "include/kinglet/layers/*",
              "include/kinglet/detail/sliding.hpp", "include/kinglet/detail/graph/move.hpp"),
    "npy": (npy_seeds, "src/data/np*"),
    "onnx": (onnx_seeds, "src/formats/onnx/*"),
}[TARGET]
NUMBERS = ['"2147483647"', '"4294967296"', '"18446744073709551615"', '"1e999"', r'"\xff\xff\xff\x7f"']

(FOLDER / "seeds").mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS()):
    (FOLDER / "seeds" / str(number)).write_bytes(seed)
(FOLDER / "dictionary").write_text("\n".join(words_in(*SOURCES) + NUMBERS) + "\n")
