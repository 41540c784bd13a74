"""A 1024^3 float32 product as a share of the processor's peak, both measured in turns."""

import ctypes
import os
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from harness import Session, compile_program, entry, node, placeholder, program

from .tables import Table

SIZE = 1024
ROUNDS = 15
CALLS_PER_ROUND = 7
PEAK_ROUNDS = 20_000_000


def build_peak(folder: Path) -> Callable[[int], float]:
    """Returns a function from a number of threads to their peak in FLOP/s."""
    library = folder / "libpeak.so"
    source = Path(__file__).with_name("peak.c")
    flags = ["-O2", "-march=native", "-mprefer-vector-width=512", "-shared", "-fPIC"]
    subprocess.run(["clang-22", *flags, source, "-o", library], check=True)
    function = ctypes.CDLL(str(library)).multiplyAndAdd
    function.argtypes = [ctypes.c_int64, ctypes.c_float, ctypes.POINTER(ctypes.c_float)]
    function.restype = ctypes.c_int64

    def on_core(core: int) -> float:
        os.sched_setaffinity(0, [core])
        start = time.perf_counter()
        operations: int = function(PEAK_ROUNDS, 0.5, ctypes.c_float())
        return operations / (time.perf_counter() - start)

    def peak(threads: int) -> float:
        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(on_core, sorted(os.sched_getaffinity(0))[:threads]))

    return peak


def measure(library: Path, threads: int, peak: Callable[[int], float]) -> tuple[float, float]:
    """The medians of the product's FLOP/s and of the peak."""
    a, b = np.random.default_rng(0).normal(size=(2, SIZE, SIZE)).astype(np.float32)
    rates, peaks = [], []
    with Session(library, threads=threads) as session:
        np.testing.assert_allclose(session.run("run", a, b)[0], a @ b, atol=1e-3)
        call = session.bind("run", a, b)
        for _ in range(ROUNDS):
            peaks.append(peak(threads))
            for _ in range(CALLS_PER_ROUND):
                start = time.perf_counter()
                call()
                rates.append(2 * SIZE**3 / (time.perf_counter() - start))
    return statistics.median(rates), statistics.median(peaks)


def report(_: Namespace) -> Table:
    table = Table("Rows", "Threads", "GFLOP/s", "Peak", "Share")
    with tempfile.TemporaryDirectory() as folder:
        peak = build_peak(Path(folder))
        for label, rows in ("static", SIZE), ("run-time", None):
            graph = [
                placeholder("a", [rows, SIZE]),
                placeholder("b", [SIZE, SIZE]),
                node("c", "MatMul", "a", "b"),
            ]
            library = compile_program(program(graph, {"run": entry(["a", "b"], ["c"])}))
            for threads in 1, 2:
                rate, best = measure(library, threads, peak)
                figures = f"{rate / 1e9:.0f}", f"{best / 1e9:.0f}", f"{rate / best:.0%}"
                table.add(label, str(threads), *figures)
    return table
