"""Prints the NVRTC that came with this Python's PyTorch, unless KINGLET_NVRTC names another."""

import os
import sys
from pathlib import Path


def nvrtc_file() -> str:
    """Empty if there is none, which leaves the search to Kinglet."""
    folders = [Path(each) for each in sys.path]
    found = [file for each in folders for file in each.glob("nvidia/*/lib/libnvrtc.so.1[23]")]
    found += Path(sys.prefix).glob("lib/libnvrtc.so.1[23]")  # where conda puts it
    return os.environ.get("KINGLET_NVRTC") or (str(found[0]) if found else "")


if __name__ == "__main__":
    print(nvrtc_file())
