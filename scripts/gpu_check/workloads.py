"""The PyTorch programs that are traced: workloads.py ANSWER_FILE NAME [ARGUMENT...]."""
import contextlib
import gc
import importlib
import importlib.metadata
import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any, Callable

import torch

Json = dict[str, Any]
Step = Callable[[], object]
DEVICE = "cuda"
TURN_NS = 75_000_000


def answer(content: Json) -> None:
    Path(sys.argv[1]).write_text(json.dumps(content))


def describe() -> None:
    packages = {}
    for package in ("torch", "torchvision", "timm", "transformers"):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            packages[package] = importlib.metadata.version(package)
    answer({"gpu": torch.cuda.get_device_name(), "cuda": torch.version.cuda, "packages": packages})


def capture(kernel: Step, nodes: int) -> Any:
    kernel()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(nodes):
            kernel()
    return graph


def known() -> None:
    kernels, nodes, replays, ranges = 1000, 50, 20, 10
    to_device, to_host, copies = 1_234_567, 7_654_321, 7
    values = torch.ones(4096, device=DEVICE)
    for _ in range(ranges):
        torch.cuda.nvtx.range_push("known")
        for _ in range(kernels // ranges):
            values.sin_()
        torch.cuda.nvtx.range_pop()
    graph = capture(values.cos_, nodes)
    for _ in range(replays):
        graph.replay()
    for _ in range(copies):
        torch.zeros(to_device, dtype=torch.uint8).pin_memory().to(DEVICE)
        torch.zeros(to_host, dtype=torch.uint8, device=DEVICE).cpu()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The first spin keeps the launch's latency out of the second one's time.
    for event in (start, end):
        torch.cuda._sleep(100_000_000)
        event.record()
    torch.cuda.synchronize()
    answer({"kernels": kernels, "graph_kernels": nodes * replays, "ranges": ranges,
            "copies": [["Memcpy HtoD", to_device, copies], ["Memcpy DtoH", to_host, copies]],
            "spin_us": 1000 * start.elapsed_time(end), "result": values.sum().item()})


def training_step(model: Any, batch: Any) -> Step:
    model, batch = model.to(DEVICE).train(), batch.to(DEVICE)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        with torch.autocast(DEVICE, dtype=torch.float16):
            output = model(batch)
        optimizer.zero_grad()
        getattr(output, "logits", output).float().square().mean().backward()
        optimizer.step()

    return step


def transformer() -> tuple[Any, Any]:
    """A model and its batch."""
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    return torch.nn.TransformerEncoder(layer, 4), torch.randn(16, 512, 1024)


def marked(profile_file: str = "") -> None:
    """Steps between two markers, under torch.profiler if a file is given."""
    step = training_step(*transformer())
    for _ in range(3):
        step()
    torch.cuda.synchronize()
    profiler = torch.profiler.profile() if profile_file else contextlib.nullcontext()
    with profiler as profile:
        # The profiler may miss its first kernels.
        step()
        torch.cuda._sleep(1000)
        for _ in range(10):
            step()
        torch.cuda._sleep(1000)
        torch.cuda.synchronize()
    if profile is not None:
        profile.export_chrome_trace(profile_file)
    answer({})


def load() -> None:
    """Answers once the GPU is busy, and runs until it is killed."""
    step = training_step(*transformer())
    for _ in range(50):
        step()
    answer({})
    while True:
        step()


def time_step(step: Step) -> int:
    started = time.perf_counter_ns()
    step()
    torch.cuda.synchronize()
    return time.perf_counter_ns() - started


def pin_main_thread(cores: set[int]) -> None:
    """Cores differ in speed. Threads that CUPTI starts from this one must not stay on its core."""
    for thread in map(int, os.listdir("/proc/self/task")):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread, {max(cores)} if thread == os.getpid() else cores)


def take_turn(workloads: dict[str, Step]) -> Json:
    # The GPU was another process's, and the core's caches too.
    time_step(workloads["launch-bound"])
    start_ns = time.time_ns()
    steps_ns: dict[str, list[int]] = {name: [] for name in workloads}
    for name, step in workloads.items():
        while sum(steps_ns[name]) < TURN_NS / len(workloads):
            steps_ns[name].append(time_step(step))
    return {"start_ns": start_ns, "end_ns": time.time_ns(), "steps_ns": steps_ns}


def steps(address: str) -> None:
    """Starts CUDA, warms up, and then takes turns, each on a line from turns.py."""
    encoder, batch = transformer()
    # The first optimiser imports much of PyTorch.
    torch.optim.AdamW(encoder.parameters())
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    orders = connection.makefile()

    def reply(content: object) -> None:
        connection.sendall(json.dumps(content).encode() + b"\n")

    next(orders)
    before_ns = time.perf_counter_ns()
    values = torch.ones(256, device=DEVICE)
    reply(time.perf_counter_ns() - before_ns)

    next(orders)
    graph = capture(values.neg_, 200)
    workloads: dict[str, Step] = {
        "launch-bound": lambda: [values.neg_() for _ in range(1000)],
        "graph": lambda: [graph.replay() for _ in range(10)],
        "training": training_step(encoder, batch)}
    for step in 3 * list(workloads.values()):
        time_step(step)
    # A full collection takes longer than a turn.
    gc.freeze()
    reply({})
    cores = os.sched_getaffinity(0)
    for _ in orders:
        pin_main_thread(cores)
        reply(take_turn(workloads))


def model(package: str, name: str) -> None:
    library = importlib.import_module(package)
    batch = torch.randn(32, 3, 224, 224)
    if package == "torchvision":
        network = library.models.get_model(name, weights=None)
    elif package == "timm":
        network = library.create_model(name, pretrained=False)
    else:
        head = library.AutoModelForMaskedLM if name == "bert" else library.AutoModelForCausalLM
        network = head.from_config(library.AutoConfig.for_model(name))
        batch = torch.randint(1000, (4, 512))
    step = training_step(network, batch)
    for _ in range(4):
        step()
    torch.cuda.synchronize()
    answer({})


WORKLOADS: list[Callable[..., None]] = [describe, known, marked, load, steps, model]

if __name__ == "__main__":
    torch.manual_seed(0)
    {workload.__name__: workload for workload in WORKLOADS}[sys.argv[2]](*sys.argv[3:])
