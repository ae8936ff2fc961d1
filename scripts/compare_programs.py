"""Compares two Penrose programs' JSON for each local command, on a folder of traces.

Prints the JSON paths that differ, and exits with status 1 if any do. A key that only NEW has is
listed, but is no failure, since later versions may add keys.
"""

import argparse
import gzip
import hashlib
import json
import math
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ADDED = "added"
NOT_TRACES = re.compile(r"LICENSES|\.(tsv|md|txt)$")
# A pair is two files whose names differ only in these words, as in run-ccoff.csv and run-ccon.csv.
PAIR_WORDS = [("ccoff", "ccon"), ("-off", "-on"), ("before", "after"), ("h100", "mi300")]


class Difference(NamedTuple):
    path: str
    detail: str


def commands_for(folder: Path) -> Iterator[list[str]]:
    """The arguments of each command, with paths relative to the folder."""
    names = (str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
    traces = sorted(name for name in names if not NOT_TRACES.search(name))
    jobs: dict[str, list[str]] = {}
    for trace in traces:
        for command in ("inspect", "preview", "analyze", "tee predict"):
            yield [*command.split(), trace]
        for first, second in PAIR_WORDS:
            other = trace.replace(first, second)
            if other != trace and other in traces:
                for command in ("diff", "tee compare", "tee calibrate"):
                    yield [*command.split(), trace, other]
        jobs.setdefault(re.sub(r"rank\d+", "rank", trace), []).append(trace)
    for ranks in jobs.values():
        yield ["tee", "ddp", *ranks]
        if len(ranks) > 1:
            yield ["analyze", *ranks]
    yield ["identify", *traces]
    yield ["tee", "presets"]


def run(program: Path, arguments: list[str], folder: Path) -> dict[str, Any]:
    done = subprocess.run([program, *arguments, "--json"], cwd=folder, capture_output=True,
                          env={"PATH": os.environ["PATH"]}, check=False)
    return {"status": done.returncode, "json": json.loads(done.stdout or "null")}


def run_cached(program: Path, arguments: list[str], folder: Path, cache: Path) -> dict[str, Any]:
    inputs = [program, *(folder / name for name in arguments if (folder / name).is_file())]
    versions = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in inputs]
    entry = cache / hashlib.sha256(repr((arguments, versions)).encode()).hexdigest()
    if not entry.exists():
        draft = entry.with_suffix(f".{os.getpid()}")
        draft.write_bytes(gzip.compress(json.dumps(run(program, arguments, folder)).encode(), 1))
        draft.rename(entry)
    result: dict[str, Any] = json.loads(gzip.decompress(entry.read_bytes()))
    return result


def differences(old: Any, new: Any, path: str = "") -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from differences(old[key], new[key], f"{path}.{key}")
            else:
                yield Difference(f"{path}.{key}", "removed")
        yield from (Difference(f"{path}.{key}", ADDED) for key in new if key not in old)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield Difference(path, f"{len(old)} items -> {len(new)}")
        for index, (before, after) in enumerate(zip(old, new)):
            yield from differences(before, after, f"{path}[{index}]")
    # The last digits of a sum of doubles depend on the order of its terms.
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12):
            yield Difference(path, f"{old} -> {new}")
    elif json.dumps(old) != json.dumps(new):
        yield Difference(path, f"{json.dumps(old)[:200]} -> {json.dumps(new)[:200]}")


def without_indices(path: str) -> str:
    return re.sub(r"\[\d+\]", "[]", path)


def print_differences(command: str, found: list[Difference]) -> None:
    """Shows the first difference of each path, however many rows of a list have one."""
    print(f"{command[:160]}:")
    counts = Counter(without_indices(difference.path) for difference in found)
    for path, detail in found:
        if count := counts.pop(without_indices(path), 0):
            print(f"  {path}: {detail}" + (f" (and {count - 1} more)" if count > 1 else ""))
    sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", metavar="OLD", type=Path, help="a released program")
    parser.add_argument("new", metavar="NEW", type=Path, help="the program to check")
    parser.add_argument("folder", metavar="TRACES", type=Path)
    parser.add_argument("--only", metavar="REGEX", default="",
                        help="run the commands that match, such as '^tee predict nsys'")
    parser.add_argument("--cache", metavar="DIR", type=Path, help="where OLD's output is kept",
                        default=Path(__file__).resolve().parents[1] / ".cache/compare_programs")
    options = parser.parse_args()
    folder = options.folder.resolve()
    options.cache.mkdir(parents=True, exist_ok=True)
    commands = [each for each in commands_for(folder) if re.search(options.only, " ".join(each))]
    if not commands:
        parser.error(f"no command matches {options.only}")

    differing = 0
    refused = 0
    added: set[str] = set()
    for arguments in commands:
        old = run_cached(options.old.resolve(), arguments, folder, options.cache)
        new = run(options.new.resolve(), arguments, folder)
        refused += old["json"] is None and old == new
        found = list(differences(old["json"], new["json"]))
        found += differences(old["status"], new["status"], "exit status")
        name = " ".join(arguments[:2] if arguments[0] == "tee" else arguments[:1])
        added |= {f"{name} {without_indices(path)}" for path, detail in found if detail == ADDED}
        if changed := [difference for difference in found if difference.detail != ADDED]:
            differing += 1
            print_differences(" ".join(arguments), changed)
    for key in sorted(added):
        print(f"new key: {key}")
    print(f"{differing} of {len(commands)} commands differ; both programs refuse {refused}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
