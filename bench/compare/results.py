"""The raw results: every round of every contest, with the machine and the versions."""

import json
import os
import platform
import re
from pathlib import Path

from contests import contests
from process import Failure


def processor_name():
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = fields.get("model name", platform.machine())
    # A virtual machine may give a bare "AMD EPYC".
    if "cpu family" in fields:
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    return name


def best_times(row):
    """The least time of each column."""
    best = {}
    for entrant in row["entrants"]:
        best.setdefault(entrant["column"], []).extend(entrant["seconds"])
    return {column: min(times) for column, times in best.items()}


def best_peer(row):
    """Its column, and its time over Kinglet's."""
    times = best_times(row)
    ours = times.pop("Kinglet")
    column = min(times, key=times.get)
    return column, times[column] / ours


class Results:
    def __init__(self, machine, versions=None, rows=None):
        self.machine = machine
        self.versions = versions or {}
        self.rows = rows or {}

    @classmethod
    def for_this_machine(cls):
        return cls({"processor": processor_name(), "threads": len(os.sched_getaffinity(0))})

    @classmethod
    def load(cls, path):
        try:
            return cls(**json.loads(path.read_text()))
        except (ValueError, TypeError) as error:
            raise Failure(f"{path} does not hold the results of a comparison: {error}") from error

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".tmp")
        unfinished.write_text(json.dumps(vars(self), indent=1))
        unfinished.replace(path)

    def thread_counts(self):
        return sorted({1, self.machine["threads"]})

    def keys_of_full_run(self):
        return [contest.key for threads in self.thread_counts() for contest in contests(threads)]

    def select(self, **wanted):
        rows = [self.rows[key] for key in self.keys_of_full_run() if key in self.rows]
        return [row for row in rows if wanted.items() <= row.items()]
