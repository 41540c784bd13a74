"""Runs clang-tidy on every source of a finished build, except those that it has passed before.

A pass is remembered under a hash of the source, all that it includes, its compile command and
clang-tidy's version and settings. The checkout's path is left out, so all clones share the cache.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CLANG_TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ingot" / "clang-tidy"


@dataclass
class Unit:
    source: Path
    key: str


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(bytes(ROOT), b"")).hexdigest()


@cache
def file_digest(path: Path) -> str:
    return digest(path.read_bytes())


def read_inputs(build: Path) -> dict[str, list[Path]]:
    """The files that Ninja saw go into each object, those in the precompiled header included."""
    inputs = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        heading, *lines = record.splitlines()
        if heading.endswith("(VALID)"):
            inputs[heading.partition(": ")[0]] = [build / line.strip() for line in lines]
    return inputs


def object_of(command: str) -> str:
    words = shlex.split(command)
    return words[words.index("-o") + 1]


def settings_digest(source: Path) -> str:
    candidates = (folder / ".clang-tidy" for folder in source.parents)
    return "".join(file_digest(path) for path in candidates if path.exists())


def find_units(build: Path) -> list[Unit]:
    inputs = read_inputs(build)
    # The version's later lines name the host's CPU.
    version = output_of(CLANG_TIDY, "--version").splitlines()[0]
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = Path(entry["file"]).resolve(), entry["command"]
        if source.is_relative_to(build):
            continue
        if object_of(command) not in inputs:
            sys.exit(f"{source} has not been built")
        parts = [version, settings_digest(source), command]
        parts += map(file_digest, inputs[object_of(command)])
        units.append(Unit(source, digest("\n".join(parts).encode())))
    return units


def passes(unit: Unit, build: Path) -> bool:
    command = [CLANG_TIDY, "--quiet", "-p", str(build), str(unit.source)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    (CACHE / unit.key).touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build.resolve()

    CACHE.mkdir(parents=True, exist_ok=True)
    units = find_units(build)
    stale = [unit for unit in units if not (CACHE / unit.key).exists()]
    print(f"clang-tidy: checking {len(stale)} of {len(units)} files", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda unit: passes(unit, build), stale)).count(False)
    print(f"clang-tidy: {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
