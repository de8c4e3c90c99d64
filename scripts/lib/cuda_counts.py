"""Static counts in each workload's machine code, and the limits that they must keep.

Usage: cuda_counts.py COMPILE_FOR_CUDA FOLDER [WORKLOAD...]
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

# The slowest to compile come first.
WORKLOADS = ["resnet8", "burgers", "keywords", "opnorm", "photo", "cnn64", "lenet", "sound"]
WORKLOADS += ["wide", "mlp784", "amp", "tagger", "matexp", "tiny"]
TOO_SERIAL = {"tiny", "amp", "tagger"}  # for the two limits on heavy launches
MOST_LAUNCHES = {"tiny": 5, "matexp": 5, "mlp784": 12}
HEAVY_SHARE = 0.05
LEAST_WARPS = 256
LEAST_MULTIPLY_ADDS_PER_LOAD = 3
LEAST_MULTIPLY_ADDS_IN_LOOP = 8


class Entry(NamedTuple):
    registers: int
    local_bytes: int
    loads: int
    multiply_adds: int


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def count_in_products(name: str, listing: str) -> tuple[int, int]:
    """The loads and the multiply-adds of the entry's worst inner loop, or of all in a fused one.

    The compiler unrolls short loops whole, so this takes each run with no jump in or out. One that
    divides is an activation's, whose polynomial would flatter the count.
    """
    code = re.findall(r"/\*([0-9a-f]{4,})\*/\s+(?:@\S+\s+)?(\w+)([^;]*);", listing)
    targets = {int(to.split()[-1], 16) for _, opcode, to in code if opcode == "BRA"}
    runs: list[list[str]] = [[]]
    for address, opcode, _ in code:
        if int(address, 16) in targets or opcode in {"BRA", "BAR", "EXIT"}:
            runs.append([])
        runs[-1].append(opcode)
    counts = [
        (sum(opcode in {"LD", "LDG", "LDL", "LDS"} for opcode in run), run.count("FFMA"))
        for run in runs
        if run.count("FFMA") >= LEAST_MULTIPLY_ADDS_IN_LOOP and "MUFU" not in run
    ]
    if name.endswith("_panels"):
        return sum(loads for loads, _ in counts), sum(products for _, products in counts)
    return max(counts, key=lambda count: count[0] / count[1], default=(0, 0))


def read_entries(cubin: Path) -> dict[str, Entry]:
    parts = re.split(r"Function : (\w+)", output_of("cuobjdump", "-sass", cubin))
    listings = dict(zip(parts[1::2], parts[2::2], strict=True))
    usage = re.findall(
        r"Function (\w+):\s+REG:(\d+) STACK:(\d+) SHARED:\d+ LOCAL:(\d+)",
        output_of("cuobjdump", "-res-usage", cubin),
    )
    return {
        name: Entry(
            int(registers), int(stack) + int(local), *count_in_products(name, listings[name])
        )
        for name, registers, stack, local in usage
    }


def check(program: str, folder: Path, workload: str) -> tuple[list[str], list[str]]:
    """Returns the rows of the table, and the faults."""
    launches = [line.split() for line in output_of(program, workload, folder).splitlines()]
    entries = read_entries(folder / f"{workload}.cubin")
    rows = [f"{workload}: {len(launches)} launches in a step"]
    faults = [f"{name} spills" for name, entry in entries.items() if entry.local_bytes > 0]
    if len(launches) > MOST_LAUNCHES.get(workload, len(launches)):
        faults.append(f"a step takes more than {MOST_LAUNCHES[workload]} launches")
    total = sum(float(flops) for _, flops, _ in launches)
    for name, flops, warps in launches:
        entry, share = entries[name], float(flops) / total
        if share <= HEAVY_SHARE:
            continue
        rows.append(
            f"  {name:<28}{share:>6.0%}{warps:>8}{entry.registers:>11}"
            f"{entry.loads:>7}{entry.multiply_adds:>15}"
        )
        if workload in TOO_SERIAL:
            continue
        if int(warps) < LEAST_WARPS:
            faults.append(f"{name} has fewer than {LEAST_WARPS} working warps")
        if entry.loads == 0:
            faults.append(f"{name} has no loop of products")
        if LEAST_MULTIPLY_ADDS_PER_LOAD * entry.loads > entry.multiply_adds:
            faults.append(f"{name} has too many loads for its multiply-adds")
    return rows, [f"{workload}: {fault}" for fault in faults]


def main() -> None:
    program, folder, *chosen = sys.argv[1:]
    print(f"  {'launch':<28}{'FLOPs':>6}{'warps':>8}  registers  loads  multiply-adds")
    faults = []
    with ThreadPoolExecutor(int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])) as pool:
        for rows, found in pool.map(partial(check, program, Path(folder)), chosen or WORKLOADS):
            print(*rows, sep="\n", flush=True)
            faults += found
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))
