"""Runs the benchmarks of docs/performance.md: those that are named, or all. See ./dev benchmark."""

import argparse

import loops
import matmul
import training

# Training comes first, since it measures a child's memory against this process's own.
BENCHMARKS = {"training": training.report, "matmul": matmul.report, "loops": loops.report}

parser = argparse.ArgumentParser(prog="./dev benchmark")
parser.add_argument("name", nargs="?", choices=BENCHMARKS)
wanted = parser.parse_args().name
for name, report in BENCHMARKS.items():
    if wanted in (None, name):
        print(f"\n{name}\n")
        report()
