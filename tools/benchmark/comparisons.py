"""Ingot against its peers: on the eight main workloads, and on variations of them."""

from argparse import Namespace

from . import chart
from .peers import PEERS
from .race import BenchmarkError, Contestant, Result, export, race
from .tables import PAGE, Table, format_time
from .workloads import CNN_TRAIN, WORKLOADS, Workload


def choose_rivals(workload: Workload, options: Namespace) -> list[Contestant]:
    """A peer that is named with flags runs with just those, and otherwise in its known ways."""
    known = [Contestant(rival, workload) for rival in workload.rivals]
    if options.peers:
        known = [each for each in known if each.peer in options.peers]
    flagged = [Contestant(rival, workload) for rival in options.peers or [] if ":" in rival]
    if not known + flagged:
        raise BenchmarkError(f"none of these peers runs {workload.name}")
    return known[: options.fastest] + flagged


def compare(workload: Workload, options: Namespace) -> dict[str, Result]:
    """The best result of each peer, and of Ingot."""
    ways = ["ingot", "ingot:native"] if workload is CNN_TRAIN else ["ingot"]
    contestants = choose_rivals(workload, options) + [Contestant(way, workload) for way in ways]
    slowest_first = sorted(race(contestants, options.seconds), key=lambda each: -each.seconds)
    return {result.contestant.peer: result for result in slowest_first}


def tabulate(options: Namespace) -> tuple[Table, list[chart.Bar]]:
    workloads = [WORKLOADS[name] for name in options.workloads]
    export(workloads)
    table = Table("Workload", "Ingot", "Fastest peer", "Its time", "Lead", "Other peers")
    bars = []
    for workload in workloads:
        results = compare(workload, options)
        ours = results.pop("ingot").seconds
        ranking = sorted((result.seconds, PEERS[peer].title) for peer, result in results.items())
        (seconds, fastest), *others = ranking
        table.add(
            f"`{workload.name}`",
            format_time(ours),
            fastest,
            format_time(seconds),
            f"**{seconds / ours:.2f}**",
            ", ".join(f"{title} {format_time(time)}" for time, title in others),
        )
        bars.append(chart.Bar(workload.name, seconds / ours, fastest))
    return table, bars


def report_peers(options: Namespace) -> Table:
    table, bars = tabulate(options)
    if options.write:
        PAGE.with_suffix(".svg").write_text(chart.draw(bars))
    return table


def report_variations(options: Namespace) -> Table:
    return tabulate(options)[0]
