"""Checks that the #include lines under a source folder follow docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Top first. A room imports only from later lines, and never from its own line.
LAYERS: list[set[str]] = [
    {"cli/mpi"},
    {"cli"},
    {"fleet/simulation", "fleet/dashboard"},
    {"fleet/decisions"},
    {"fleet/deployment"},
    {
        f"fleet/roles/{role}"
        for role in ("agent", "issuer", "relay", "aggregator", "helper", "collector")
    },
    {"fleet/tokens", "fleet/storage", "fleet/serving"},
    {"fleet/privacy"},
    {"fleet/protocol"},
    {"fleet/schemes", "fleet/ohttp"},
    {"fleet/profile", "fleet/vdaf"},
    {"capture/measure"},
    {"analyze", "tee", "capture/live", "capture/sampler"},
    {"trace/exporters", "trace/timeline", "capture/probe"},
    {"trace/operators"},
    {"trace/importers", "trace/kernels"},
    {"trace/model"},
    {"present"},
    {"common/crypto", "common/net", "common/db"},
    {"common/base"},
]
DEPTH: dict[str, int] = {room: depth for depth, rooms in enumerate(LAYERS) for room in rooms}

# Rooms that only compute, and the rooms that would give them a network or a database.
WITHOUT_IO: set[str] = {
    f"fleet/{room}" for room in ("privacy", "protocol", "schemes", "ohttp", "profile", "vdaf")
}
IO_ROOMS: set[str] = {"common/net", "common/db"}

# Libraries that stay behind one room.
LIBRARY_HOMES: dict[str, str] = {
    "boost/asio": "common/net",
    "boost/beast": "common/net",
    "curl/": "common/net",
    "sqlite3.h": "common/db",
    "libpq-fe.h": "common/db",
    "prometheus/": "common/net",
    "pk11pub.h": "common/crypto",
    "CLI/": "cli",
    "mpi.h": "cli/mpi",
    "cereal/": "analyze",
    "libiberty/": "trace/kernels",
    "archive.h": "trace/importers",
    "simdjson.h": "trace/importers",
    "spdlog/": "common/base",
    "toml++/": "common/base or trace/kernels or trace/operators",
}

# Rooms whose subfolders are implementations, which only the room itself may include.
BEHIND_AN_INTERFACE: set[str] = {"fleet/schemes"}

# All code that decrypts is in files of this name, and each scheme must have one.
PRIVATE_KEY = "private_key"

# What a room's code must not reach, by any chain of headers and their sources.
OUT_OF_REACH: dict[str, re.Pattern[str]] = {
    **dict.fromkeys(
        [f"fleet/roles/{role}" for role in ("aggregator", "helper", "issuer", "relay")],
        re.compile(rf"fleet/schemes/(.+/)?{PRIVATE_KEY}\.|trace/importers/"),
    ),
    **dict.fromkeys(
        ["fleet/roles/agent", "capture/live", "capture/measure"],
        re.compile(r"capture/probe/(?!channel\.h)"),
    ),
    # The probe runs inside other people's programs, without the C++ runtime.
    "capture/probe": re.compile(r"(?!capture/probe/)"),
}

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)

# For each file, its includes and whether each is the project's own.
Includes = dict[str, list[tuple[str, bool]]]


def room_of(file: str) -> str:
    """The innermost room around the file, or else its folder."""
    folders = [folder.as_posix() for folder in Path(file).parents]
    return next((folder for folder in folders if folder in DEPTH), folders[0])


def read_includes(source: Path) -> Includes:
    """Tests are left out: they may set a room's subject among any of its peers."""
    return {
        path.relative_to(source).as_posix(): [
            (name, quote == '"' or (source / name).is_file())
            for quote, name in INCLUDE.findall(path.read_text(encoding="utf-8"))
        ]
        for path in sorted(source.rglob("*"))
        if path.suffix in (".h", ".cc") and not path.stem.endswith("_test")
    }


def direct_faults(file: str, includes: list[tuple[str, bool]]) -> Iterator[str]:
    room = room_of(file)
    if room not in DEPTH:
        yield f"{file}: the room {room} has no place in the layering"
        return
    for name, is_own in includes:
        target = room_of(name)
        if not is_own:
            for prefix, home in LIBRARY_HOMES.items():
                if name.startswith(prefix) and room not in home.split(" or "):
                    yield f"{file}: only {home} may include <{name}>"
        elif ".." in name or (target != room and DEPTH.get(target, -1) <= DEPTH[room]):
            yield f"{file}: {room} may not import {name}"
        elif target in BEHIND_AN_INTERFACE - {room} and Path(name).parent != Path(target):
            yield f"{file}: only {target} may import {name}"
        elif room in WITHOUT_IO and target in IO_ROOMS:
            yield f"{file}: {room} does no I/O, so it may not import {name}"


def reach_faults(room: str, forbidden: re.Pattern[str], includes: Includes) -> Iterator[str]:
    chains = [[file] for file in includes if room_of(file) == room]
    seen = {chain[0] for chain in chains}
    for chain in chains:
        if forbidden.match(chain[-1]):
            yield f"{room} must not reach {chain[-1]}: {' -> '.join(chain)}"
            continue
        following = [name for name, is_own in includes.get(chain[-1], []) if is_own]
        for name in [*following, chain[-1].removesuffix(".h") + ".cc"]:
            if name in includes and name not in seen:
                seen.add(name)
                chains.append([*chain, name])


def private_key_faults(includes: Includes) -> Iterator[str]:
    """Keeps a renamed file from emptying the rule on decryption."""
    folders = {Path(file).parent for file in includes if room_of(file) == "fleet/schemes"}
    for folder in sorted(folders | {Path("fleet/schemes")}):
        if f"{folder}/{PRIVATE_KEY}.h" not in includes:
            yield f"{folder} must keep decryption in {PRIVATE_KEY}.h"


def main(source: Path) -> int:
    includes = read_includes(source)
    faults = [] if includes else [f"{source} holds no sources"]
    for file, names in includes.items():
        faults += direct_faults(file, names)
    faults += private_key_faults(includes)
    for room, forbidden in OUT_OF_REACH.items():
        faults += reach_faults(room, forbidden, includes)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
