"""Ingot against itself: two forms of a workload that should take the same time."""

from argparse import Namespace

from .race import Contestant, export, race
from .tables import Table, format_time
from .workloads import CNN_TRAIN, RUN_TIME_TWINS, WORKLOADS


def report(options: Namespace) -> Table:
    pairs = [
        (
            "Imported, over native",
            Contestant("ingot", CNN_TRAIN),
            Contestant("ingot:native", CNN_TRAIN),
        ),
        (
            "Real images, over one repeated batch",
            Contestant("ingot", CNN_TRAIN, options.images),
            Contestant("ingot", CNN_TRAIN),
        ),
    ]
    for name, twin in RUN_TIME_TWINS.items():
        sides = Contestant("ingot", WORKLOADS[twin]), Contestant("ingot", WORKLOADS[name])
        pairs.append(("A run-time batch, over a static one", *sides))
    export(side.workload for _, first, second in pairs for side in (first, second))

    table = Table("Workload", "Forms", "First", "Second", "Ratio")
    for title, first, second in pairs:
        times = [result.seconds for result in race([first, second], options.seconds)]
        ratio = f"{times[0] / times[1]:.2f}"
        table.add(f"`{second.workload.name}`", title, *map(format_time, times), ratio)
    return table
