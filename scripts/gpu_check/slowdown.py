"""What tracing costs a program, state by state.

A round runs one process in each of six ways, in random order. Each process takes turns at three
workloads and times every step. A round gives one ratio of mean step times for each state, and the
interval is Student's, on the logarithms of the rounds' ratios.
"""
import contextlib
import json
import math
import random
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Callable, Iterator

from .rig import CheckFailed, Json, Rig, Traced, trouble_of

# Seconds from CUDA's start. Warming up must be over well before the window.
WINDOW_START, WINDOW_LENGTH, END = 6.0, 1.5, 10.0
# Steps this close to a window's edge are of neither side.
MARGIN_NS = 200_000_000
MAX_ROUNDS = 11
# Student's 97.5% quantiles, from one degree of freedom.
T_QUANTILES = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228]

# The budget of the agent that traces: at first a window every 0.5 s, with all that its edges cost.
DENSE = "budget = 0.05\nresidue = 0"

# A state, and what it is compared with. States of one process compare far more tightly.
COMPARISONS = [
    ("not drawn", "no probe"), ("attached", "no probe"), ("inside a window", "attached"),
    ("between windows", "attached"), ("after detaching", "attached, to be detached"),
    ("under the agent", "no probe"), ("penrose run", "no probe")]

# The mean step time of each workload, by state.
Times = dict[str, dict[str, float]]


def mean_times(answer: Json, first_ns: float = 0, last_ns: float = math.inf) -> dict[str, float]:
    means = {}
    for workload, steps in answer["steps"].items():
        inside = [end - start for start, end in steps if first_ns <= start and end <= last_ns]
        if not inside:
            raise CheckFailed(f"no {workload} step fell in a phase; is the machine busy?")
        means[workload] = statistics.fmean(inside)
    return means


def whole_run(answer: Json) -> dict[str, float]:
    """Means would hide a stall at a window's edge, and the wait for CUPTI at the start."""
    longest = max(end - start for steps in answer["steps"].values() for start, end in steps)
    return {**mean_times(answer), "longest step": longest, "CUDA's start": answer["start_ns"]}


def window_of(recording: Path) -> tuple[float, float]:
    """A recording has one event a line, and is too large to load."""
    with recording.open() as lines:
        base_ns = json.loads(next(lines) + "]}")["baseTimeNanoseconds"]
        for line in lines:
            if '"cat":"penrose_window"' in line:
                window = json.loads(line.rstrip(",\n"))
                return base_ns + 1e3 * window["ts"], base_ns + 1e3 * (window["ts"] + window["dur"])
    raise CheckFailed("the recording has no window")


def summarise(ratios: list[float]) -> Json:
    """The slowdown, as a fraction, and its 95% interval."""
    logs = [math.log(ratio) for ratio in ratios]
    centre = statistics.fmean(logs)
    half = T_QUANTILES[len(logs) - 2] * statistics.stdev(logs) / math.sqrt(len(logs))
    return {"slowdown": math.expm1(centre), "low": math.expm1(centre - half),
            "high": math.expm1(centre + half), "rounds": len(logs)}


class Experiment:
    def __init__(self, rig: Rig, socket: Path, tracing_socket: Path) -> None:
        self.rig = rig
        self.tracing_socket = tracing_socket
        probe = rig.penrose.parents[1] / "lib/penrose/libpenrose_probe.so"
        self.injection = {
            "CUDA_INJECTION64_PATH": str(probe),
            "PENROSE_SOCKET": str(socket), "PENROSE_PROBE_LOG": str(rig.scratch / "probe.log")}
        self.notes: set[str] = set()

    def without_probe(self) -> Times:
        return {"no probe": whole_run(self.rig.run_plain("steps", END))}

    def not_drawn(self) -> Times:
        log = Path(self.injection["PENROSE_PROBE_LOG"])
        log.write_text("")
        answer = self.rig.run_plain("steps", END, env=self.injection)
        if "does not trace" not in log.read_text():
            raise CheckFailed(f"the agent did not decline the probe: {log.read_text()!r}")
        return {"not drawn": whole_run(answer)}

    def under_agent(self) -> Times:
        log = Path(self.injection["PENROSE_PROBE_LOG"])
        log.write_text("")
        answer = self.rig.run_plain(
            "steps", END, env={**self.injection, "PENROSE_SOCKET": str(self.tracing_socket)})
        if log.read_text():
            self.notes.add("under the agent: " + log.read_text().split(": ", 1)[1].strip())
            return {}
        return {"under the agent": whole_run(answer)}

    def trace(self, *options: object) -> Traced:
        run = self.rig.run_traced(options, "steps", END)
        if run.summary["kernels"] == 0:
            raise CheckFailed(f"nothing was traced: {trouble_of(run.summary)}")
        self.notes.update(trouble_of(run.summary))
        return run

    def one_window(self, *options: object) -> tuple[Json, list[dict[str, float]]]:
        run = self.trace("--after", WINDOW_START, "--seconds", WINDOW_LENGTH, *options)
        opened, closed = window_of(run.recording)
        return run.summary, [mean_times(run.answer, 0, opened - MARGIN_NS),
                             mean_times(run.answer, opened, closed),
                             mean_times(run.answer, closed + MARGIN_NS)]

    def staying_attached(self) -> Times:
        states = ["attached", "inside a window", "between windows"]
        return dict(zip(states, self.one_window("--no-detach")[1]))

    def detaching(self) -> Times:
        summary, (before, _, after) = self.one_window()
        if not any(process["detachments"] for process in summary["processes"]):
            self.notes.add("CUPTI was not detached")
            return {}
        return {"attached, to be detached": before, "after detaching": after}

    def sampling(self) -> Times:
        return {"penrose run": whole_run(self.trace().answer)}

    def run_round(self) -> Times:
        ways: list[Callable[[], Times]] = [self.without_probe, self.not_drawn, self.under_agent,
                                           self.staying_attached, self.detaching, self.sampling]
        random.shuffle(ways)
        return {state: times for way in ways for state, times in way().items()}


@contextlib.contextmanager
def running_agent(rig: Rig, name: str, settings: str) -> Iterator[Path]:
    """Gives its socket."""
    fleet, socket = rig.scratch / name, rig.scratch / f"{name}.sock"
    rig.ask_penrose("init", fleet, "--single-organisation", "--period", "31d")
    with (fleet / "agent/agent.toml").open("a") as file:
        file.write(f"{settings}\nsocket = {json.dumps(str(socket))}\n")
    with rig.start([rig.penrose, "agent", "--dir", fleet]) as agent:
        rig.await_file(socket, agent)
        yield socket


def run_rounds(rig: Rig) -> tuple[list[Times], list[str]]:
    rounds: list[Times] = []
    with (running_agent(rig, "declining", "budget = 0") as socket,
          running_agent(rig, "tracing", DENSE) as tracing_socket):
        experiment = Experiment(rig, socket, tracing_socket)
        longest = 0.0
        while len(rounds) < MAX_ROUNDS and rig.seconds_left > 1.1 * longest:
            started = time.monotonic()
            try:
                rounds.append(experiment.run_round())
            except CheckFailed as failure:
                rig.expect(rig.seconds_left <= 0, f"a round was cut short: {failure}")
                break
            longest = max(longest, time.monotonic() - started)
    return rounds, sorted(experiment.notes)


def measure(rig: Rig) -> Json:
    rounds, notes = run_rounds(rig)
    rig.expect(len(rounds) >= 2, f"there was time for {len(rounds)} rounds")
    ratios: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for state, baseline in COMPARISONS:
        for times in rounds:
            for workload, mean in times.get(state, {}).items():
                ratios[state, baseline, workload].append(mean / times[baseline][workload])
    figures: list[Json] = [
        {"state": state, "against": baseline, "workload": workload, **summarise(found)}
        for (state, baseline, workload), found in ratios.items() if len(found) >= 2]
    for figure in figures:
        print("     {state:<16} {workload:<13} {slowdown:+8.2%}  [{low:+.2%}, {high:+.2%}]"
              "  against {against}".format_map(figure))
    for note in notes:
        print(f"     note: {note}")
    return {"figures": figures, "notes": notes, "mean_step_ns": rounds}
