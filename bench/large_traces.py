"""Makes large synthetic inputs from real traces: large_traces.py SOURCE TARGET COPIES

A JSON trace or a database is repeated in time, with every duration changed by up to 20%, and all
events of all copies are shuffled together. Nsight Compute's table is repeated under new ids.
"""

import gzip
import json
import math
import random
import shutil
import sqlite3
import sys
from pathlib import Path

ID_STRIDE = 10_000_000
TABLES = [f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("KERNEL", "MEMCPY", "MEMSET", "RUNTIME")]


def scattering_step(size: int) -> int:
    """Multiples of it, modulo `size`, visit every position, far apart."""
    step = int(size * 0.6180339887)
    while math.gcd(step, size) != 1:
        step += 1
    return step


def shuffle_json(source: Path, target: Path, copies: int) -> None:
    with gzip.open(source, "rt") as file:
        events = [event for event in json.load(file)["traceEvents"] if "ts" in event]
    timed = [event for event in events if event["ph"] == "X"]
    span = int(max(e["ts"] + e["dur"] for e in timed) - min(e["ts"] for e in timed)) + 2
    parts = []
    for event in events:
        start, duration = int(event.pop("ts")), event.pop("dur", 0)
        arguments = event.pop("args", {})
        correlation = arguments.pop("correlation", 0)
        rest = json.dumps(arguments)[1:-1]
        tail = f"{', ' if rest else ''}{rest}}}, {json.dumps(event)[1:]},\n"
        parts.append((start, duration, correlation, tail))
    size = copies * len(parts)
    step = scattering_step(size)
    jitter = random.Random(1).random
    with target.open("w") as out:
        out.write('{"traceEvents": [\n')
        for i in range(size):
            copy, index = divmod(i * step % size, len(parts))
            start, duration, correlation, tail = parts[index]
            out.write(
                f'{{"ts": {start + copy * span}, "dur": {duration * (0.8 + 0.4 * jitter()):.3f}, '
                f'"args": {{"correlation": {correlation + copy * ID_STRIDE}{tail}'
            )
        out.write("{}]}\n")


def shuffle_database(source: Path, target: Path, copies: int) -> None:
    shutil.copyfile(source, target)
    database = sqlite3.connect(target)
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    (span,) = database.execute(f"SELECT max(end) - min(start) FROM {TABLES[-1]}").fetchone()
    for table in TABLES:
        database.executescript(
            f"CREATE TEMP TABLE one AS SELECT * FROM {table}; DELETE FROM {table}"
        )
        (rows,) = database.execute("SELECT count(*) FROM one").fetchone()
        size = rows * copies
        step = scattering_step(size)
        start = f"start + place / {rows} * {span}"
        moved = {
            "start": start,
            "end": f"{start} + (end - start) * (800 + place * 7919 % 401) / 1000",
            "correlationId": f"correlationId + place / {rows} * {ID_STRIDE}",
        }
        names = [column[1] for column in database.execute("PRAGMA table_info(one)")]
        database.executescript(
            f"WITH RECURSIVE n(place) AS (SELECT 0 UNION ALL"
            f" SELECT (place + {step}) % {size} FROM n LIMIT {size})"
            f" INSERT INTO {table} SELECT {', '.join(moved.get(name, name) for name in names)}"
            f" FROM n CROSS JOIN one ON one.rowid = place % {rows} + 1; DROP TABLE one"
        )
    database.close()


def repeat_table(source: Path, target: Path, copies: int) -> None:
    header, *lines = [line for line in source.read_text().splitlines() if line.startswith('"')]
    rows = [line[1:].split('"', 1) for line in lines]
    launches = int(rows[-1][0]) + 1
    with target.open("w") as out:
        out.write(header + "\n")
        for copy in range(copies):
            out.writelines(f'"{int(number) + copy * launches}"{rest}\n' for number, rest in rows)


if __name__ == "__main__":
    makers = {".gz": shuffle_json, ".sqlite": shuffle_database, ".csv": repeat_table}
    makers[Path(sys.argv[1]).suffix](Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
