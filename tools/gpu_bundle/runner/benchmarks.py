"""Times Ingot and its peers, one process at a time, and prints the comparison."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

from .processes import BUNDLE, Report, run_module

# Those that compile for a long time come last, in case the time runs out.
RUNS = [
    ("ingot", "train"),
    ("ingot", "matmul"),
    ("torch", "matmul"),
    ("torch", "eager"),
    ("torch", "graph"),
    ("jax", "train"),
    ("torch", "compiled"),
]
# Of the time that is left, so that a hang does not take all.
LARGEST_SHARE = 0.6


@dataclass
class Peers:
    python: str
    device: str


def measure(who: str, task: str, peers: Peers, deadline: float, output: Path) -> list[Report]:
    python, argument = (sys.executable, output) if who == "ingot" else (peers.python, peers.device)
    arguments = [f"time_{who}", str(argument), task]
    ending = run_module([python], arguments, deadline, output / "benchmarks.log")
    rows = [{"who": who} | report for report in ending.reports]
    if f"No module named '{who}'" in ending.last_words:
        print(f"skipped {who} {task}: {who} is not installed")
    elif ending.status != 0:
        print(f"FAIL {who} {task}: {ending.describe()}")
        rows.append({"who": who, "task": task, "failure": ending.describe()})
    return rows


def show(rows: list[Report]) -> None:
    timed = sorted((row for row in rows if "seconds" in row), key=lambda row: row["task"])
    ours = {row["task"]: row["seconds"] for row in timed if row["who"] == "ingot"}
    print(f"{'':38}{'median us':>12}{'spread':>8}{'TFLOP/s':>9}  Ingot's speed over this")
    for row in timed:
        title = f"{row['task']:13}{row['who']} {row['variant']}"
        spread = (row["most"] - row["least"]) / row["seconds"]
        rate = f"{row['teraflops']:.1f}" if "teraflops" in row else ""
        ratio = f"{row['seconds'] / ours[row['task']]:.2f}" if row["task"] in ours else ""
        print(f"{title:38}{row['seconds'] * 1e6:12.1f}{spread:8.0%}{rate:>9}  {ratio}", flush=True)


def run(peers: Peers, deadline: float, output: Path) -> list[Report]:
    if not (BUNDLE / "benchmarks").is_dir():
        print("benchmarks: skipped, none were packed")
        return []
    rows = []
    for who, task in RUNS:
        share = 1 if (who, task) == RUNS[-1] else LARGEST_SHARE
        rows += measure(who, task, peers, time.time() + share * (deadline - time.time()), output)
    show(rows)
    return rows
