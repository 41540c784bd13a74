"""Single ops, or the graphs of given cases, against TensorFlow."""

import os
import statistics
import subprocess
from argparse import Namespace

from ..environments import get_python
from ..race import BenchmarkError
from ..tables import Table, format_time

# Only those with the least lead.
ROWS_ON_PAGE = 10


def tabulate(heading: str, *arguments: str) -> tuple[Table, list[float]]:
    """Also gives the lead in each row."""
    command = [get_python("tensorflow"), "-m", "benchmark.ops.measure", *arguments]
    table = Table(heading, "Ingot", "TensorFlow", "Lead")
    leads = []
    # Otherwise the first of TensorFlow's sessions would set the number of threads for all.
    environment = os.environ | {"TF_OVERRIDE_GLOBAL_THREADPOOL": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        for line in process.stdout or []:
            name, *words = line.split("\t")
            ours, theirs = map(float, words)
            leads.append(theirs / ours)
            table.add(name, format_time(ours), format_time(theirs), f"{leads[-1]:.2f}")
    if process.returncode:
        raise BenchmarkError("not everything could be measured")
    return table, leads


def report_ops(options: Namespace) -> Table:
    table, leads = tabulate("Op", str(options.seconds), "ops", *options.filters)
    if not leads:
        raise BenchmarkError("no op matches")
    print(f"\nThe median lead is {statistics.median(leads):.2f}.")
    table.keep(sorted(range(len(leads)), key=lambda row: leads[row])[:ROWS_ON_PAGE])
    return table


def report_graphs(options: Namespace) -> Table:
    return tabulate("Graph", str(options.seconds), "cases", *options.cases)[0]
