"""What tracing costs a program, state by state.

A round runs the same three workloads in five processes, one without the probe and four with it.
They take turns of about 0.1 s, and time every step. A state's mean step time is divided by that of
the process without the probe over the same turns. The interval is Student's, on the logarithms of
the rounds' ratios.
"""
import contextlib
import json
import math
import random
import socket
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Iterator

from .rig import CheckFailed, Json, Rig, trouble_of
from .turns import Launch, Turn, Worker, running_workers

PLAIN, NOT_DRAWN, AGENT, STAYING, DETACHING = WAYS = [
    "no probe", "not drawn", "under the agent", "staying", "detaching"]

BEFORE_SECONDS, WINDOW_SECONDS, AFTER_SECONDS = 2.0, 1.5, 3.0
MOST_FAILED_ROUNDS = 3
# Turns this close to a window's edge are of neither side. Detaching can take a turn of each.
MARGIN_NS, DETACHING_NS = 100_000_000, 1_000_000_000

# A 50 ms window in every 0.2 s. With a longer period the windows would thin out.
DENSE, PERIOD = "budget = 0.25\nresidue = 0\nwindow_cost = 1", "20s"
AGENT_WINDOW_SECONDS = 0.05

# Student's 97.5% quantiles, by degrees of freedom. One that is missing takes the next lower.
T_QUANTILES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306,
               9: 2.262, 10: 2.228, 12: 2.179, 15: 2.131, 20: 2.086, 30: 2.042}

# A state, and what it is compared with. States of one process compare more tightly.
COMPARISONS = [
    (NOT_DRAWN, PLAIN), ("attached", PLAIN), ("between windows", PLAIN),
    ("after detaching", PLAIN), (AGENT, PLAIN), ("inside a window", "attached"),
    ("between windows", "attached"), ("after detaching", "attached, to be detached"),
    (AGENT, "between windows")]

# By state and workload: the time taken, as a multiple of that without the probe.
Ratios = dict[str, dict[str, float]]


def mean_steps_ns(turns: list[Turn]) -> dict[str, float]:
    return {workload: statistics.fmean(step for turn in turns for step in turn.steps_ns[workload])
            for workload in turns[0].steps_ns}


def compare(worker: Worker, plain: Worker, first_ns: float = 0,
            last_ns: float = math.inf) -> dict[str, float]:
    """Over the worker's turns between the two times, and the other's turns beside those."""
    chosen = [i for i, turn in enumerate(worker.turns)
              if first_ns <= turn.start_ns and turn.end_ns <= last_ns]
    if not chosen:
        return {}
    ours, theirs = (mean_steps_ns([one.turns[i] for i in chosen]) for one in (worker, plain))
    return {workload: ours[workload] / theirs[workload] for workload in ours}


def longest_step_ns(worker: Worker) -> int:
    """Means would hide a stall at a window's edge."""
    return max(max(steps) for turn in worker.turns for steps in turn.steps_ns.values())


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
    quantile = T_QUANTILES[max(degrees for degrees in T_QUANTILES if degrees < len(logs))]
    half = quantile * statistics.stdev(logs) / math.sqrt(len(logs))
    return {"slowdown": math.expm1(centre), "low": math.expm1(centre - half),
            "high": math.expm1(centre + half), "rounds": len(logs)}


class Experiment:
    def __init__(self, rig: Rig, declining_socket: Path, tracing_socket: Path) -> None:
        self.rig = rig
        self.sockets = {NOT_DRAWN: declining_socket, AGENT: tracing_socket}
        self.notes: set[str] = set()
        self.pids_seen: set[int] = set()
        # The processes start CUDA one after another, and then warm up together. Each round corrects
        # these guesses for the next.
        self.start_seconds, self.warm_up_seconds = 0.7, 3.0

    def seconds_to_window(self, starts_left: int) -> float:
        return starts_left * self.start_seconds + self.warm_up_seconds + BEFORE_SECONDS

    def correct_guesses(self, start_ns: dict[str, int], first_turn: Turn) -> None:
        opened_ns = min(window_of(self.file_of(way))[0] for way in (STAYING, DETACHING))
        lacking = BEFORE_SECONDS - (opened_ns - first_turn.start_ns) / 1e9
        self.warm_up_seconds = max(self.warm_up_seconds + lacking, 0)
        self.start_seconds = statistics.median(start_ns.values()) / 1e9

    def file_of(self, way: str) -> Path:
        """The probe's log under an agent, and else the recording."""
        return self.rig.scratch / f"slowdown{WAYS.index(way)}.json"

    def plan(self, way: str, starts_left: int) -> Launch:
        if way == PLAIN:
            return Launch()
        self.file_of(way).write_text("")
        if way in self.sockets:
            probe = self.rig.penrose.parents[1] / "lib/penrose/libpenrose_probe.so"
            return Launch(env={"CUDA_INJECTION64_PATH": str(probe),
                               "PENROSE_SOCKET": str(self.sockets[way]),
                               "PENROSE_PROBE_LOG": str(self.file_of(way))})
        after = self.seconds_to_window(starts_left)
        return Launch([self.rig.penrose, "run", "--json", "--output", self.file_of(way),
                       "--after", f"{after:.1f}", "--seconds", WINDOW_SECONDS,
                       *(["--no-detach"] if way == STAYING else []), "--"])

    def take_turns(self, workers: dict[str, Worker]) -> dict[str, int]:
        """Until both windows are well past. Returns how long CUDA took to start in each."""
        start_ns = {}
        end = 0.0
        for number, (way, worker) in enumerate(workers.items()):
            worker.order("start")
            start_ns[way] = worker.await_answer()
            if way in (STAYING, DETACHING):
                end = max(end, time.monotonic() + self.seconds_to_window(len(workers) - number))
        end += WINDOW_SECONDS + AFTER_SECONDS
        for worker in workers.values():
            worker.order("warm up")
        for worker in workers.values():
            worker.await_answer()
        while time.monotonic() < end or not workers[PLAIN].turns:
            for worker in workers.values():
                worker.take_turn()
        return start_ns

    def under_agents(self, workers: dict[str, Worker]) -> Ratios:
        log = self.file_of(NOT_DRAWN).read_text()
        if "does not trace" not in log:
            raise CheckFailed(f"the agent did not decline the probe: {log!r}")
        ways = [NOT_DRAWN]
        if log := self.file_of(AGENT).read_text():
            self.notes.add(f"{AGENT}: {log.split(': ', 1)[1].strip()}")
        else:
            ways.append(AGENT)
        return {way: compare(workers[way], workers[PLAIN]) for way in ways}

    def windows_per_second(self, seconds: float) -> float:
        """In the process that the tracing agent has seen since it was last asked."""
        status = json.loads(self.rig.execute(
            [self.rig.penrose, "agent", "status", "--json", "--dir", self.rig.scratch / "tracing"]))
        new = [p for p in status["processes"] if p["pid"] not in self.pids_seen]
        self.pids_seen.update(process["pid"] for process in new)
        return float(max((process["windows"] for process in new), default=0) / seconds)

    def around_window(self, way: str, workers: dict[str, Worker], summary: Json) -> Ratios:
        if not any(process["windows"] for process in summary["processes"]):
            raise CheckFailed(f"nothing was traced: {trouble_of(summary)}")
        self.notes.update(trouble_of(summary))
        opened, closed = window_of(self.file_of(way))
        spans = {"attached": (0, opened - MARGIN_NS), "inside a window": (opened, closed),
                 "between windows": (closed + MARGIN_NS, math.inf)}
        if way == DETACHING:
            if not any(process["detachments"] for process in summary["processes"]):
                self.notes.add("CUPTI was not detached")
                return {}
            spans = {"attached, to be detached": spans["attached"],
                     "after detaching": (closed + DETACHING_NS, math.inf)}
        return {state: compare(workers[way], workers[PLAIN], *span)
                for state, span in spans.items()}

    def run_round(self) -> Json:
        order = random.sample(WAYS, len(WAYS))
        launches = {way: self.plan(way, len(order) - i) for i, way in enumerate(order)}
        outputs: dict[str, bytes] = {}
        with running_workers(self.rig, launches, outputs) as workers:
            started = time.monotonic()
            start_ns = self.take_turns(workers)
            earlier_ns = sum(start_ns[way] for way in order[:order.index(AGENT)])
            traced_seconds = time.monotonic() - started - earlier_ns / 1e9
        plain = workers[PLAIN]
        ratios = {PLAIN: compare(plain, plain), **self.under_agents(workers)}
        for way in (STAYING, DETACHING):
            ratios.update(self.around_window(way, workers, json.loads(outputs[way])))
        self.correct_guesses(start_ns, plain.turns[0])
        return {"ratios": ratios, "start_ns": start_ns,
                "duty": self.windows_per_second(traced_seconds) * AGENT_WINDOW_SECONDS,
                "longest_step_ns": {way: longest_step_ns(workers[way]) for way in order},
                "mean_step_ns": {way: mean_steps_ns(workers[way].turns) for way in order}}


@contextlib.contextmanager
def running_agent(rig: Rig, name: str, settings: str) -> Iterator[Path]:
    """Gives its socket. Its relay is a port of ours that takes no connection."""
    fleet, agent_socket = rig.scratch / name, rig.scratch / f"{name}.sock"
    with socket.socket() as relay:
        relay.bind(("127.0.0.1", 0))
        rig.ask_penrose("init", fleet, "--single-organisation", "--period", PERIOD,
                        "--relay", "{}:{}".format(*relay.getsockname()))
        with (fleet / "agent/agent.toml").open("a") as file:
            file.write(f"{settings}\nsocket = {json.dumps(str(agent_socket))}\n")
        with rig.start([rig.penrose, "agent", "--dir", fleet]) as agent:
            rig.await_file(agent_socket, agent)
            yield agent_socket


def run_rounds(rig: Rig) -> tuple[list[Json], list[str]]:
    rounds: list[Json] = []
    with (running_agent(rig, "declining", "budget = 0") as declining_socket,
          running_agent(rig, "tracing", DENSE) as tracing_socket):
        experiment = Experiment(rig, declining_socket, tracing_socket)
        last = 0.0
        while (rig.seconds_left > 1.1 * last and len(rounds) < rig.most_rounds
               and len(rig.failures) < MOST_FAILED_ROUNDS):
            started = time.monotonic()
            try:
                rounds.append(experiment.run_round())
            except CheckFailed as failure:
                rig.expect(rig.seconds_left <= 0, f"a round was cut short: {failure}")
            last = time.monotonic() - started
    return rounds, sorted(experiment.notes)


def figures_of(rounds: list[Ratios]) -> list[Json]:
    found: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for state, baseline in COMPARISONS:
        for ratios in rounds:
            for workload in ratios.get(state, {}) if ratios.get(baseline) else {}:
                found[state, baseline, workload].append(
                    ratios[state][workload] / ratios[baseline][workload])
    return [{"state": state, "against": baseline, "workload": workload, **summarise(values)}
            for (state, baseline, workload), values in found.items() if len(values) >= 2]


def costs_of(figures: list[Json], duty: float) -> dict[str, float]:
    """The budget's settings: the upper end of the interval for the worst workload."""
    def worst(states: list[str], baseline: str) -> float:
        highs = [f["high"] for f in figures if f["state"] in states and f["against"] == baseline]
        if not highs:
            raise CheckFailed(f"too few turns were {states[0]}; is the machine busy?")
        return float(max(0, *highs))

    return {"residue": worst(["between windows", "attached"], PLAIN),
            "window_cost": max(worst(["inside a window"], "attached"),
                               worst([AGENT], "between windows") / duty)}


def measure(rig: Rig) -> Json:
    rounds, notes = run_rounds(rig)
    rig.expect(len(rounds) >= 2, f"there was time for {len(rounds)} rounds")
    figures = figures_of([one["ratios"] for one in rounds])
    for figure in figures:
        print("     {state:<16} {workload:<13} {slowdown:+8.2%}  [{low:+.2%}, {high:+.2%}]"
              "  against {against}".format_map(figure))
    for note in notes:
        print(f"     note: {note}")
    result: Json = {"figures": figures, "notes": notes, "rounds": rounds,
                    "mean_step_ns": [one.pop("mean_step_ns") for one in rounds]}
    try:
        duties = [one["duty"] for one in rounds if AGENT in one["ratios"]]
        if not any(duties):
            raise CheckFailed("the agent opened no window")
        result["duty"] = statistics.fmean(duties)
        result["costs"] = costs = costs_of(figures, result["duty"])
        print("     for agent.toml: residue = {residue:.3f}, window_cost = {window_cost:.2f}"
              .format_map(costs))
    except CheckFailed as failure:
        rig.expect(False, str(failure))
    return result
