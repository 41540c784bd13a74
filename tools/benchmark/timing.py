"""The one clock for Ingot and its peers, and the process that all of them are timed in."""

import ctypes
import itertools
import os
import statistics
import time
from collections.abc import Callable, Iterator

TURNS = 5
LEAST_CALLS_PER_TURN = 3
CORES = 2

Timed = Callable[[], object]


def set_up_process() -> None:
    """Keeps to two cores, and has glibc keep freed memory, as a tuned deployment's malloc would."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(top_pad, 64 << 20)
    libc.mallopt(mmap_threshold, 32 << 20)


def _sample(calls: Iterator[Timed], seconds: float, least: int) -> list[float]:
    times: list[float] = []
    clock = time.perf_counter
    end = clock() + seconds
    while len(times) < least or clock() < end:
        call = next(calls)
        start = clock()
        call()
        times.append(clock() - start)
    return times


def time_turn(calls: Iterator[Timed], seconds: float) -> float:
    """The median time of a call, once the caches and threads that another side used are warm."""
    _sample(calls, seconds / 4, 1)
    return statistics.median(_sample(calls, seconds, LEAST_CALLS_PER_TURN))


def time_in_turns(*sides: Timed, seconds: float = 0) -> list[float]:
    """The median turn of each side. Each is timed for at least `seconds` in all."""
    turns = [
        [time_turn(itertools.repeat(side), seconds / TURNS) for side in sides] for _ in range(TURNS)
    ]
    return [statistics.median(times) for times in zip(*turns, strict=True)]
