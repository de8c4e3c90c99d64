"""Times Kinglet beside PyTorch, JAX, ONNX Runtime and oneDNN. Only a full run rewrites the docs."""

import argparse
import os
import sys
import time
from contextlib import closing
from pathlib import Path

from contests import PARTS, contests
from pages import write_docs
from process import Failure
from referee import run_contest
from results import Results, best_peer, best_times
from tables import duration
from workers import Workers


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, help="run only these parts")
    add(
        "--names", nargs="+", metavar="TEXT", help="run only the rows whose names hold one of these"
    )
    add("--threads", choices=["one", "all"], help="run only on one thread, or only on all")
    add("--device", choices=["cuda"], help="compare on a GPU; with it, --help lists other options")
    add("--patience", type=int, default=1, metavar="N", help="time N times as many rounds")
    add(
        "--results",
        type=Path,
        default="build/compare.json",
        metavar="FILE",
        help="default: %(default)s",
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check-only", action="store_true", help="compile and check the results; time nothing")
    mode("--docs-only", action="store_true", help="rewrite the docs from the saved results")
    add("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.patience < 1:
        parser.error("--patience must be at least 1")
    arguments.is_partial = bool(arguments.parts or arguments.names or arguments.threads)
    return arguments


def chosen_contests(arguments, results):
    counts = {"one": [1], "all": results.thread_counts()[-1:], None: results.thread_counts()}
    chosen = [
        contest
        for threads in counts[arguments.threads]
        for contest in contests(threads)
        if contest.part in (arguments.parts or PARTS)
        and any(text in contest.subject["name"] for text in arguments.names or [""])
    ]
    if not chosen:
        raise Failure("no row matches these options")
    return chosen


def starting_results(arguments):
    """A partial run replaces its own rows among the saved ones."""
    fresh = Results.for_this_machine()
    if arguments.check_only or not (arguments.is_partial and arguments.results.exists()):
        return fresh
    saved = Results.load(arguments.results)
    if saved.machine != fresh.machine:
        raise Failure(f"{arguments.results} is from {saved.machine}; give other --results")
    return saved


def note_versions(results, workers):
    for name, worker in workers.items():
        version = worker.ask("about")["version"]
        if results.versions.setdefault(name, version) != version:
            raise Failure(
                f"the saved results are of {name} {results.versions[name]}, not {version}"
            )


def summary(row):
    times = ", ".join(f"{column} {duration(time)}" for column, time in best_times(row).items())
    return f"{times}: {best_peer(row)[1]:.2f}x"


def run(arguments):
    results = starting_results(arguments)
    chosen = chosen_contests(arguments, results)
    processors = sorted(os.sched_getaffinity(0))
    start = time.monotonic()
    for threads in results.thread_counts():
        with closing(
            Workers(arguments.peers, arguments.programs, processors[-threads:])
        ) as workers:
            for contest in (each for each in chosen if each.threads == threads):
                row = run_contest(
                    contest, workers, 0 if arguments.check_only else arguments.patience
                )
                outcome = f"agrees to {row['difference']:.0e}"
                if not arguments.check_only:
                    note_versions(results, workers)
                    results.rows[contest.key] = row
                    results.save(arguments.results)
                    outcome += f"; {summary(row)}"
                print(f"{time.monotonic() - start:4.0f} s  {contest.key}: {outcome}", flush=True)


def main():
    arguments = parse_arguments()
    if not arguments.docs_only:
        run(arguments)
    if arguments.docs_only or not (arguments.is_partial or arguments.check_only):
        write_docs(Results.load(arguments.results))


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"compare: {failure}")
