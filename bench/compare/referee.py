"""Runs one contest: checks every peer's results against Kinglet's, then times them in turns."""

import tempfile
import time

from agreement import checked_difference
from contests import KINGLET
from problem import Problem

CHECKED_STEPS = 4  # each gives the loss before it, so the last loss follows three updates

TURN_SECONDS = 0.04
LEAST_ROUNDS = 3
CONTEST_SECONDS = {"steps": 4, "batches": 0.8, "prediction": 1, "kernels": 0.6}


def prepare_and_check(contest, workers, problem):
    """Returns the largest difference."""

    def results(entrant):
        workers[entrant.worker].ask(
            "prepare",
            task=contest.task,
            variant=entrant.variant,
            subject=contest.subject,
            folder=str(problem.folder),
            steps=CHECKED_STEPS,
            results="results",
        )
        values = problem.read("results")
        (problem.folder / "results").unlink()
        return values

    ours = results(KINGLET)
    return max(checked_difference(contest, peer, ours, results(peer)) for peer in contest.peers)


def time_in_turns(contest, workers, patience):
    """Returns each entrant's best time in each round."""
    rounds = {entrant: [] for entrant in [KINGLET, *contest.peers]}
    deadline = time.monotonic() + CONTEST_SECONDS[contest.part] * patience
    while len(rounds[KINGLET]) < LEAST_ROUNDS * patience or time.monotonic() < deadline:
        for entrant, times in rounds.items():
            reply = workers[entrant.worker].ask(
                "time", variant=entrant.variant, seconds=TURN_SECONDS
            )
            times.append(reply["seconds"])
    return [{**entrant._asdict(), "seconds": times} for entrant, times in rounds.items()]


def run_contest(contest, workers, patience):
    """With no patience, it only checks."""
    with tempfile.TemporaryDirectory(prefix="kinglet-compare-") as folder:
        workers["kinglet"].ask("export", subject=contest.subject, folder=folder)
        problem = Problem(folder)
        if contest.task == "predict":
            from onnx_model import write_onnx_model  # a bundle runs without onnx

            write_onnx_model(problem)
        largest_difference = prepare_and_check(contest, workers, problem)
    entrants = time_in_turns(contest, workers, patience)
    for worker in workers.values():
        worker.ask("clear")
    return {
        "part": contest.part,
        "name": contest.subject["name"],
        "task": contest.task,
        "threads": contest.threads,
        "batch": problem.batch,
        "layers": problem.layers,
        "difference": largest_difference,
        "entrants": entrants,
    }
