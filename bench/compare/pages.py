"""Puts the results into the docs, between markers."""

import re
from pathlib import Path

import tables
from chart import write_chart
from process import Failure

ROOT = Path(__file__).resolve().parents[2]
CHART = "comparison.svg"


def filled(page, blocks):
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        start, end = f"<!-- compare: {name} -->", "<!-- end -->"
        # Never across another marker: a lost end must not cost the prose after it.
        old = f"{start}\n(?:(?!<!--).)*{end}"
        new = f"{start}\n\n{block}\n\n{end}"
        text, count = re.subn(old, new, text, flags=re.DOTALL)
        if count != 1:
            raise Failure(f"{page} must hold {start} once, followed by {end}")
    return text


def write_docs(results):
    missing = [key for key in results.keys_of_full_run() if key not in results.rows]
    if missing:
        raise Failure(
            f"the docs need every row; {len(missing)} are missing, such as '{missing[0]}'"
        )
    chart = f"![The speed of a training step in each library]({CHART})"
    pages = {
        ROOT / "README.md": {"headline": tables.headline(results)},
        ROOT / "docs/performance.md": {
            "setting": tables.setting(results),
            "steps": f"{chart}\n\n{tables.steps_table(results)}",
            "batches": tables.batches_table(results),
            "prediction": tables.prediction_table(results),
            "kernels": tables.kernels_table(results),
        },
    }
    texts = {page: filled(page, blocks) for page, blocks in pages.items()}
    write_chart(results, ROOT / "docs" / CHART)
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
    print(f"Rewrote README.md, docs/performance.md and docs/{CHART}")
