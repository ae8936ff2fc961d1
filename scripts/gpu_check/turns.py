"""Processes that share a GPU and a core by turns, so that the machine's drift hits all alike."""
import contextlib
import json
import select
import socket
import subprocess
import time
from dataclasses import dataclass, field
from typing import IO, Any, Iterator, Mapping, Sequence

from .rig import CheckFailed, Rig


@dataclass
class Turn:
    """On the wall clock, like a recording's windows."""
    start_ns: int
    end_ns: int
    # How long each step took, by workload.
    steps_ns: dict[str, list[int]]


@dataclass
class Worker:
    """A running `steps` workload."""
    connection: socket.socket
    answers: IO[str]
    turns: list[Turn] = field(default_factory=list)

    def order(self, word: str) -> None:
        self.connection.sendall(word.encode() + b"\n")

    def await_answer(self) -> Any:
        line = self.answers.readline()
        if not line:
            raise ConnectionError("it ended early")
        return json.loads(line)

    def take_turn(self) -> None:
        self.order("turn")
        self.turns.append(Turn(**self.await_answer()))


@dataclass
class Launch:
    # The command that the workload runs under, if any.
    prefix: Sequence[object] = ()
    env: Mapping[str, str] = field(default_factory=dict)


def accept(rig: Rig, listener: socket.socket, process: "subprocess.Popen[bytes]") -> socket.socket:
    while not select.select([listener], [], [], 0.1)[0]:
        if process.poll() is not None or rig.seconds_left < 0:
            raise ConnectionError("it never connected")
    connection = listener.accept()[0]
    connection.settimeout(max(rig.seconds_left, 0.1))
    return connection


@contextlib.contextmanager
def running_workers(rig: Rig, launches: Mapping[str, Launch],
                    outputs: dict[str, bytes]) -> Iterator[dict[str, Worker]]:
    """They have not started CUDA yet. Afterwards `outputs` has what each process printed."""
    with contextlib.ExitStack() as stack:
        listeners, processes, workers = {}, {}, {}
        for number, (name, launch) in enumerate(launches.items()):
            address = rig.scratch / f"worker{number}.sock"
            address.unlink(missing_ok=True)
            listeners[name] = stack.enter_context(socket.socket(socket.AF_UNIX))
            listeners[name].bind(str(address))
            listeners[name].listen()
            processes[name] = stack.enter_context(
                rig.start([*launch.prefix, *rig.workload("steps", address)],
                          {"PYTHONHASHSEED": "0", **launch.env}))
        try:
            for name, listener in listeners.items():
                connection = stack.enter_context(accept(rig, listener, processes[name]))
                workers[name] = Worker(connection, stack.enter_context(connection.makefile()))
            yield workers
            for worker in workers.values():
                worker.connection.shutdown(socket.SHUT_WR)
            outputs.update({name: rig.await_output(process) for name, process in processes.items()})
            return
        except OSError as error:
            problem = f"a workload stopped answering: {error}"
            # One that has ended by the time that the stack unwinds gives its own last words.
            time.sleep(2)
    raise CheckFailed(problem)
