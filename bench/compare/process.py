"""A worker process: pinned, and stopped between requests so that its threads cannot spin."""

import json
import os
import signal
import subprocess
from contextlib import suppress


class Failure(Exception):
    """Ends the comparison with a message."""


class Process:
    def __init__(self, name, command, settings, processors):
        self.name = name
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, **settings},
            # In a group of its own, it is woken and hung up on if we die while it is stopped.
            preexec_fn=lambda: (os.setpgid(0, 0), os.sched_setaffinity(0, processors)),
        )

    def ask(self, call, **request):
        self.process.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):  # the missing reply reports it
            print(json.dumps({"call": call, **request}), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            raise Failure(
                f"the {self.name} worker ended with status {self.process.wait()} on {call} {request}"
            )
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(reply)

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # a compiler that it started, too
        self.process.wait()
