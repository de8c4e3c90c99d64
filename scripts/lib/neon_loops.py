"""Finds the register blocks' inner loops in aarch64 assembly, and judges them with llvm-mca."""

import re
import subprocess
import sys
from pathlib import Path

KERNELS = ("Product", "ScatteredProduct", "TransposedWeightGradient", "WeightGradient")
SUMS = 24  # of a full block
LEAST_RATE = 3.6
ITERATIONS = 200
# llvm-mca's apple-m1 has fewer pipes than an M1 does.
MCA = ["llvm-mca-19", "-mtriple=aarch64", "-mcpu=neoverse-v2", f"-iterations={ITERATIONS}"]


def functions_of(assembly, kernel):
    """The lines of each function that runs the kernel in float: one for each Finish."""
    name = rf"_Z\w*run_items\w*HighwayLanesIfEE\w*?\D{len(kernel)}{kernel}E\w*"
    for body in re.findall(rf"^{name}:.*?\.cfi_endproc", assembly, re.M | re.S):
        yield [" ".join(line.split("//")[0].split()) for line in body.splitlines()]


def inner_loops(lines):
    """Each run of instructions that ends in a branch to its own start, with no other branch."""
    starts, run = {}, []
    for line in filter(None, lines):
        if line.endswith(":"):
            starts[line[:-1]] = len(run)
        elif not line.startswith("."):
            run.append(line)
            if target := re.search(r" (\.L\w+)$", line):
                if target[1] in starts:
                    yield [target[0] + ":"] + run[starts[target[1]] :]
                starts, run = {}, []


def multiply_adds(loop):
    return [line for line in loop if line.startswith("fmla ")]


def is_full_block(loop):
    return len({line.split()[1] for line in multiply_adds(loop)}) >= SUMS


def rate_of(loop):
    report = subprocess.run(MCA, input="\n".join(loop), capture_output=True, text=True, check=True)
    cycles = int(re.search(r"Total Cycles: +(\d+)", report.stdout)[1])
    return len(multiply_adds(loop)) * ITERATIONS / cycles


def registers_of(loop):
    return len(set(re.findall(r"\b[vqsd](\d+)\b", " ".join(loop))))


def faults_of(kernel, loop, rate):
    if any(re.match(r"st[pru]", line) or "[sp" in line for line in loop):
        yield "it spills"
    # The other block multiplies samples by samples, so it has no weight to take from a lane.
    if kernel != "WeightGradient" and not all(line.endswith("]") for line in multiply_adds(loop)):
        yield "it has multiply-adds that are not by lane"
    if rate < LEAST_RATE:
        yield f"it makes {rate:.2f} multiply-adds a cycle, under {LEAST_RATE}"


def check(path, kernel):
    """Prints a row, and returns the faults."""
    loops, faults = [], []
    for lines in functions_of(path.read_text(), kernel):
        found = list(filter(is_full_block, inner_loops(lines)))
        loops += found
        if not found:
            faults.append(f"{lines[0]} has no loop of {SUMS} sums")
    if not loops:
        return faults or ["no function runs it"]
    rates = [rate_of(loop) for loop in loops]
    registers = [registers_of(loop) for loop in loops]
    print(
        f"{path.stem:<9}{kernel:<26}{len(loops):>5}{min(registers):>8}-{max(registers)}"
        f"{min(rates):>10.2f}-{max(rates):.2f}"
    )
    for loop, rate in zip(loops, rates):
        faults += ["\n  ".join([fault] + loop) for fault in faults_of(kernel, loop, rate)]
    return faults


def main():
    print(f"{'Compiler':<9}{'Kernel':<26}Loops  Registers  FMLA a cycle (estimated)")
    faults = [
        f"{path.stem}, {kernel}: {fault}"
        for path in map(Path, sys.argv[1:])
        for kernel in KERNELS
        for fault in check(path, kernel)
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
