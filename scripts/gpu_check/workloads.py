"""The PyTorch programs that are traced: workloads.py ANSWER_FILE NAME [ARGUMENT...]."""
import contextlib
import importlib
import importlib.metadata
import json
import sys
import time
from pathlib import Path
from typing import Any, Callable

import torch

Json = dict[str, Any]
Step = Callable[[], object]
DEVICE = "cuda"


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


def transformer_step() -> Step:
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    return training_step(torch.nn.TransformerEncoder(layer, 4), torch.randn(16, 512, 1024))


def marked(profile_file: str = "") -> None:
    """Steps between two markers, under torch.profiler if a file is given."""
    step = transformer_step()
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
    step = transformer_step()
    for _ in range(50):
        step()
    answer({})
    while True:
        step()


def steps(seconds: str) -> None:
    """Takes turns at three workloads until so long after CUDA's start, and times each step."""
    end = time.monotonic() + float(seconds)
    before_ns = time.monotonic_ns()
    values = torch.ones(256, device=DEVICE)
    start_ns = time.monotonic_ns() - before_ns
    graph = capture(values.neg_, 200)
    workloads: dict[str, Step] = {
        "launch-bound": lambda: [values.neg_() for _ in range(1000)],
        "graph": lambda: [graph.replay() for _ in range(10)],
        "training": transformer_step()}
    times: dict[str, list[tuple[int, int]]] = {name: [] for name in workloads}
    while time.monotonic() < end:
        for name, step in workloads.items():
            started = time.time_ns()
            step()
            torch.cuda.synchronize()
            times[name].append((started, time.time_ns()))
    # The first steps load kernels and grow pools.
    answer({"steps": {name: found[10:] for name, found in times.items()}, "start_ns": start_ns})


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
