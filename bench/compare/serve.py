"""The loop of a worker written in Python. worker.hpp describes the requests."""

import gc
import json
import os
import sys
import time
from array import array
from pathlib import Path

SHORTEST_BLOCK = 2e-3  # seconds


class Timed:
    """`run(calls)` does the work that many times, and returns when it is done."""

    def __init__(self, run):
        self.run = run
        self.calls = 1

    def best_seconds(self, seconds):
        best = float("inf")
        deadline = time.perf_counter() + seconds
        while True:
            start = time.perf_counter()
            self.run(self.calls)
            end = time.perf_counter()
            best = min(best, (end - start) / self.calls)
            if end - start < SHORTEST_BLOCK:
                self.calls *= 2
            if end >= deadline:
                return best


def serve_steps(version, make_steps):
    """`make_steps(request)` gives a function that makes some steps and returns the last loss."""
    # Libraries and the compilers that they start may print; that must not reach the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    prepared = {}
    for line in sys.stdin:
        request = json.loads(line)
        reply = {}
        if request["call"] == "about":
            reply = {"version": version}
        elif request["call"] == "prepare":
            steps = make_steps(request)
            losses = array("f", (float(steps(1)) for _ in range(request["steps"])))
            Path(request["folder"], request["results"]).write_bytes(losses)
            run = request["subject"].get("run", 1)
            prepared[request["variant"]] = Timed(lambda n, steps=steps, run=run: steps(n * run))
        elif request["call"] == "time":
            gc.disable()
            reply = {"seconds": prepared[request["variant"]].best_seconds(request["seconds"])}
            gc.enable()
        elif request["call"] == "clear":
            prepared.clear()
        else:
            raise ValueError(f"unknown request {request['call']}")
        print(json.dumps(reply), file=replies)
