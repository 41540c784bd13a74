"""Single ops, or the graphs of given cases, against TensorFlow."""

import subprocess
from argparse import Namespace

from ..environments import get_python
from ..race import BenchmarkError
from ..tables import Table, format_time


def tabulate(heading: str, *arguments: str) -> Table:
    command = [get_python("tensorflow"), "-m", "benchmark.ops.measure", *arguments]
    table = Table(heading, "Ingot", "TensorFlow", "Lead")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or []:
            name, *words = line.split("\t")
            ours, theirs = map(float, words)
            table.add(name, format_time(ours), format_time(theirs), f"{theirs / ours:.2f}")
    if process.returncode:
        raise BenchmarkError("not everything could be measured")
    return table


def report_ops(options: Namespace) -> Table:
    return tabulate("Op", str(options.seconds), "ops", *options.filters)


def report_graphs(options: Namespace) -> Table:
    return tabulate("Graph", str(options.seconds), "cases", *options.cases)
