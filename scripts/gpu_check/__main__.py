"""Runs the checks within a time limit, and writes results.json and traces.tar."""
import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

from . import counters, models, records, slowdown
from .rig import CheckFailed, Rig

# Each with the share of the remaining time that it may take.
CHECKS: dict[str, tuple[Callable[[Rig], dict[str, Any]], float]] = {
    "known_launches": (records.check_known_launches, 0.2),
    "torch_profiler": (records.check_against_torch_profiler, 0.25),
    "counters": (counters.read_each_route, 0.2),
    "slowdown": (slowdown.measure, 0.75),
    "models": (models.record, 1.0),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev gpu-check", description=__doc__)
    parser.add_argument("--penrose", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, default=Path("penrose-gpu-check"), metavar="DIR")
    parser.add_argument("--only", choices=CHECKS, action="append", help="may be repeated")
    parser.add_argument("--seconds", type=float, default=560, help="the limit for all checks")
    parser.add_argument("--rounds", type=int, default=100, help="the most that slowdown runs")
    parser.add_argument("--workloads", type=Path, metavar="PROGRAM",
                        help="runs in place of workloads.py, to try this script without a GPU")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    end = time.monotonic() + arguments.seconds
    arguments.out.mkdir(parents=True, exist_ok=True)
    workloads = [sys.executable, str(Path(__file__).with_name("workloads.py"))]
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(arguments.penrose.resolve(), Path(scratch), arguments.out,
                  [str(arguments.workloads)] if arguments.workloads else workloads, end,
                  arguments.rounds)
        try:
            results = {"machine": rig.run_plain("describe")}
        except CheckFailed as failure:
            print(f"gpu-check needs a GPU and PyTorch with CUDA: {failure}", file=sys.stderr)
            return 1
        print(json.dumps(results["machine"]), flush=True)
        for name in arguments.only or CHECKS:
            check, share = CHECKS[name]
            print(f"\n== {name}", flush=True)
            started = time.monotonic()
            rig.deadline = started + (end - started) * (1 if arguments.only else share)
            rig.failures = []
            try:
                results[name] = check(rig)
            except CheckFailed as failure:
                results[name] = {}
                rig.expect(False, str(failure))
            results[name].update(failures=rig.failures, seconds=time.monotonic() - started)
            (arguments.out / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    failed = [name for name, result in results.items() if result.get("failures")]
    print(f"\n{'FAILED: ' + ', '.join(failed) if failed else 'All passed'}; see {arguments.out}/")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
