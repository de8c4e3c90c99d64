#!/usr/bin/env python3
"""Streams a signal through a saved model, with nothing but ctypes.

Usage: stream.py LIBRARY MODEL VALUE...

LIBRARY is libkinglet-c.so, or its .dylib or .dll.
"""

import ctypes
import sys
from ctypes import POINTER, c_char_p, c_float, c_int, c_size_t, c_void_p
from pathlib import Path


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    floats: list[type] = [POINTER(c_float), c_size_t]
    # Without these, ctypes would cut pointers and sizes down to an int.
    signatures: list[tuple[str, type | None, list[type]]] = [
        ("kinglet_error", c_char_p, []),
        ("kinglet_stream_open_bytes", c_void_p, [c_char_p, c_size_t]),
        ("kinglet_stream_input_channels", c_size_t, [c_void_p]),
        ("kinglet_stream_output_channels", c_size_t, [c_void_p]),
        ("kinglet_stream_run", c_int, [c_void_p, *floats, *floats]),
        ("kinglet_stream_close", None, [c_void_p]),
    ]
    for name, result, arguments in signatures:
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    kinglet = load(sys.argv[1])
    model = Path(sys.argv[2]).read_bytes()
    signal = [float(word) for word in sys.argv[3:]]

    stream = kinglet.kinglet_stream_open_bytes(model, len(model))
    if stream is None:
        sys.exit(kinglet.kinglet_error().decode(errors="replace"))
    inputs = kinglet.kinglet_stream_input_channels(stream)
    y = (c_float * kinglet.kinglet_stream_output_channels(stream))()

    # A frame at a time; a call takes any number of them.
    for start in range(0, len(signal), inputs):
        frame = signal[start : start + inputs]
        x = (c_float * len(frame))(*frame)
        if kinglet.kinglet_stream_run(stream, x, len(x), y, len(y)) != 0:
            sys.exit(kinglet.kinglet_error().decode(errors="replace"))
        print(*(f"{value:.3f}" for value in y))
    kinglet.kinglet_stream_close(stream)


if __name__ == "__main__":
    main()
