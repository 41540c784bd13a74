"""Ingot on one thread, on two, and on more than there are cores; and what idling costs."""

import time
from argparse import Namespace

from .peers import ingot_peer
from .race import BenchmarkError, Contestant, export, race
from .tables import Table, format_time
from .workloads import WORKLOADS, Workload

WAYS = "ingot:1thread", "ingot", "ingot:8threads"
IDLE_SECONDS = 0.5


def measure_idle_share(workload: Workload) -> float:
    """The share of a core that a session uses from the end of a call on."""
    run = ingot_peer.build(workload, frozenset())(list(workload.inputs().values()))
    run()
    start = time.process_time()
    time.sleep(IDLE_SECONDS)
    return (time.process_time() - start) / IDLE_SECONDS


def report(options: Namespace) -> Table:
    workloads = [WORKLOADS[name] for name in options.workloads]
    export(workloads)
    table = Table("Workload", "One thread", "Two", "Gain", "Eight on two cores", "CPU while idle")
    for workload in workloads:
        one, two, eight = race([Contestant(way, workload) for way in WAYS], options.seconds)
        if not one.digest == two.digest == eight.digest:
            raise BenchmarkError(f"the results of {workload.name} depend on the number of threads")
        table.add(
            f"`{workload.name}`",
            format_time(one.seconds),
            format_time(two.seconds),
            f"{one.seconds / two.seconds:.2f}",
            format_time(eight.seconds),
            f"{measure_idle_share(workload):.2%}",
        )
    return table
