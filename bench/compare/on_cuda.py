"""Times training steps on a CUDA GPU, beside PyTorch: eager, and as a CUDA graph."""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path

from contests import KINGLET, WORKLOADS, Contest, Entrant
from nvrtc_file import nvrtc_file
from process import Failure, Process
from referee import run_contest
from results import Results, best_peer, best_times

LAYOUTS = ["channels first", "channels last"]
EAGER = [Entrant("PyTorch eager", "pytorch", f"eager, {each}") for each in LAYOUTS]
GRAPH = [Entrant("CUDA graph", "pytorch", f"graph, {each}") for each in LAYOUTS]


class Workers(dict[str, Process]):
    def close(self) -> None:
        for worker in self.values():
            worker.close()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compare --device cuda", description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda"], help=argparse.SUPPRESS)
    add("--names", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="run only these")
    add("--batch", type=positive, metavar="N", help="in place of each workload's own")
    add("--run", type=positive, default=256, metavar="N", help="time N steps with one wait")
    add("--patience", type=positive, default=1, metavar="N", help="time N times as many rounds")
    add("--results", type=Path, metavar="FILE", help="save every round there")
    add(
        "--rehearse",
        action="store_true",
        help="for the stand-ins: PyTorch runs eagerly on the CPU, and no time is shown or saved",
    )
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def start_workers(arguments: argparse.Namespace) -> Workers:
    processors = sorted(os.sched_getaffinity(0))
    kinglet = [arguments.programs / "kinglet_worker"]
    pytorch = [sys.executable, Path(__file__).with_name("pytorch_cuda_worker.py")]
    return Workers(
        kinglet=Process("kinglet", kinglet, {"KINGLET_NVRTC": nvrtc_file()}, processors),
        pytorch=Process(
            "pytorch", [*pytorch, "cpu" if arguments.rehearse else "cuda"], {}, processors
        ),
    )


def main() -> None:
    arguments = parse_arguments()
    with closing(start_workers(arguments)) as workers:
        results = Results.for_this_machine()
        results.versions = {name: each.ask("about")["version"] for name, each in workers.items()}
        print("; ".join(f"{name} {version}" for name, version in results.versions.items()))
        for name in arguments.names:
            subject = {"name": name, "device": "cuda", "run": arguments.run}
            if arguments.batch:
                subject["batch"] = arguments.batch
            peers = EAGER if arguments.rehearse else EAGER + GRAPH
            row = run_contest(
                Contest("steps", subject, "step", 1, peers), workers, arguments.patience
            )
            for entrant in row["entrants"]:
                entrant["seconds"] = [each / arguments.run for each in entrant["seconds"]]
            times = ", ".join(f"{who} {1e6 * time:.1f} us" for who, time in best_times(row).items())
            outcome = f"{times}: {KINGLET.column} is {best_peer(row)[1]:.2f}x as fast"
            if arguments.rehearse:
                outcome = "rehearsed"
            elif arguments.results:
                results.rows[name] = row
                results.save(arguments.results)
            print(f"{name}: the losses agree to {row['difference']:.0e}; {outcome}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"compare: {failure}")
