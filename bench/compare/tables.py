"""The results as Markdown, by the names of the markers that each text goes between."""

import math
import textwrap

from contests import PASSES
from results import best_peer, best_times

LIBRARIES = {
    "kinglet": "Kinglet",
    "pytorch-mkl": "PyTorch with MKL",
    "pytorch-openblas": "PyTorch with OpenBLAS",
    "jax": "JAX",
    "onnxruntime": "ONNX Runtime",
    "onednn": "oneDNN",
}


def duration(seconds):
    rounded = float(f"{seconds:.3g}")
    unit, scale = next(
        (each for each in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if rounded >= each[1]),
        ("ns", 1e-9),
    )
    return f"{rounded / scale:.3g} {unit}"


def factor(ratio):
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"


def lead(row):
    ratio = best_peer(row)[1]
    return f"**{factor(ratio)}**" if ratio < 1 else factor(ratio)


def threads_text(count):
    return {1: "one thread", 2: "two threads"}.get(count, f"{count} threads")


def paragraph(text):
    return textwrap.fill(text, 100, break_on_hyphens=False)


def table(rows):
    """Each row is a dict from headings to cells, and the first has them all."""
    lines = [rows[0], *([row.get(heading, "") for heading in rows[0]] for row in rows)]
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in lines]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def time_cells(row):
    return {
        **{column: duration(time) for column, time in best_times(row).items()},
        "Lead": lead(row),
    }


def steps_table(results):
    names = [row["name"] for row in results.select(part="steps", threads=1)]
    return table(
        [
            {"Workload": f"`{name}`", "Threads": row["threads"], **time_cells(row)}
            for name in names
            for row in results.select(part="steps", name=name)
        ]
    )


def batches_table(results):
    rows = []
    for first in results.select(part="batches", threads=1):
        cells = {"Workload": f"`{first['name']}`", "Batch": first["batch"]}
        for row in results.select(part="batches", name=first["name"], batch=first["batch"]):
            times, threads = best_times(row), row["threads"]
            column = best_peer(row)[0]
            mark = {"PyTorch eager": "e", "torch.compile": "c", "JAX": "j"}[column]
            suffix = f", {threads_text(threads)}" if threads > 1 else ""
            cells["Kinglet" + suffix] = duration(times["Kinglet"])
            cells["Best peer" + suffix] = f"{duration(times[column])} {mark}"
            cells["Lead" + suffix] = lead(row)
        rows.append(cells)
    return table(rows)


def prediction_table(results):
    return table(
        [
            {"Network": f"`{row['name']}`", **time_cells(row)}
            for row in results.select(part="prediction")
        ]
    )


def kernels_table(results):
    def rates(row):
        layer = row["layers"][0]
        flops = 2 * row["batch"] * math.prod(layer["output"]) * math.prod(layer["tensors"][0][1:])
        ours, theirs = (f"{flops / time / 1e9:.0f}" for time in best_times(row).values())
        return f"**{ours} / {theirs}**" if best_peer(row)[1] < 1 else f"{ours} / {theirs}"

    rows = []
    for first in results.select(part="kernels", task=PASSES[0]):
        cells = dict(zip(["Layer", "Input"], first["name"].split(" on ")))
        cells["Layer"] = f"`{cells['Layer']}`"
        for row in results.select(part="kernels", name=first["name"]):
            cells[row["task"].replace("_", " ").capitalize()] = rates(row)
        rows.append(cells)
    return table(rows)


def setting(results):
    versions = ", ".join(f"{name} {results.versions[worker]}" for worker, name in LIBRARIES.items())
    difference = max(row["difference"] for row in results.select())
    return paragraph(
        f"Measured on {results.machine['threads']} logical processors of "
        f"{results.machine['processor']}, with {versions}. The largest difference in any check was "
        f"{difference:.0e} of the largest value."
    )


def headline(results):
    def spread(rows):
        ratios = [best_peer(row)[1] for row in rows]
        return f"{factor(min(ratios))} to {factor(max(ratios))}"

    steps, kernels = results.select(part="steps"), results.select(part="kernels")
    by_threads = " and ".join(
        f"{spread(results.select(part='steps', threads=count))} times as fast on {threads_text(count)}"
        for count in results.thread_counts()
    )
    lost = [
        f"`{row['name']}` on {threads_text(row['threads'])}"
        for row in steps
        if best_peer(row)[1] < 1
    ]
    losses = f" It is slower for {', '.join(lost)}." if lost else ""
    return paragraph(
        f"Beside the best of PyTorch, `torch.compile` and JAX on {results.machine['processor']}, a "
        f"training step, over {len(results.select(part='steps', threads=1))} workloads, is "
        f"{by_threads}.{losses} Predicting one sample is {spread(results.select(part='prediction'))} "
        f"times as fast as in ONNX Runtime, and single Dense and Conv kernels {spread(kernels)} times "
        "as fast as oneDNN's."
    )
