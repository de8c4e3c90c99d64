"""The training steps as a bar chart."""

import matplotlib
from matplotlib.figure import Figure

from results import best_times
from tables import duration, threads_text

# There is no background, and these have enough contrast with both a white page and a dark one.
INK = "#757c85"
COLOURS = {
    "Kinglet": "#2f81f7",
    "PyTorch eager": "#e8a33d",
    "torch.compile": "#c8552f",
    "JAX": "#35a58b",
}
STYLE = {
    "font.family": "sans-serif",
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "kinglet",  # the same results give the same file
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK
    ),
}


def draw_panel(axes, rows):
    times = [best_times(row) for row in rows]
    thickness = 0.84 / len(COLOURS)
    longest = 1
    for place, (column, colour) in enumerate(COLOURS.items()):
        offset = (place - (len(COLOURS) - 1) / 2) * thickness
        timed = {row: each for row, each in enumerate(times) if column in each}
        speeds = [each["Kinglet"] / each[column] for each in timed.values()]
        bars = axes.barh(
            [row + offset for row in timed], speeds, 0.85 * thickness, color=colour, label=column
        )
        labels = [duration(each[column]) for each in timed.values()]
        axes.bar_label(bars, labels, padding=3, fontsize=8.5)
        longest = max(longest, *speeds)
    axes.set_title(threads_text(rows[0]["threads"]).capitalize(), loc="left", fontweight="bold")
    axes.set_yticks(range(len(rows)), [row["name"] for row in rows], fontweight="bold", fontsize=10)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Speed of a training step (Kinglet = 1)")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    return longest


def write_chart(results, path):
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8.5, 10.5), layout="constrained")
        counts = results.thread_counts()
        panels = figure.subplots(1, len(counts), sharex=True, sharey=True, squeeze=False)[0]
        longest = max(
            draw_panel(axes, results.select(part="steps", threads=threads))
            for axes, threads in zip(panels, counts)
        )
        panels[0].set_xlim(0, 1.18 * longest)
        figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside upper center",
            ncols=len(COLOURS),
            frameon=False,
            fontsize=10,
        )
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
