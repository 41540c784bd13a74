"""What it takes to ship a workload: compiling, the library, starting up, and memory."""

import statistics
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import numpy as np

from harness import Session, compile_file
from harness.abi import to_dlpack
from harness.compiler import REPOSITORY
from harness.native import STRICT, output_of

from .cases import Call, read_calls
from .comparisons import choose_rivals
from .peers import PEERS
from .race import BenchmarkError, Contestant, export, race
from .tables import Table, format_bytes, format_time
from .workloads import WORKLOADS, Workload

STARTS = 5


def write_feeds(call: Call, path: Path) -> None:
    """In the form that first_result.c reads."""
    with path.open("wb") as file:
        for feed in call.inputs:
            tensor = to_dlpack(feed)
            header = [tensor.code, tensor.bits, feed.ndim, *feed.shape]
            file.write(np.array(header, np.int64).tobytes() + feed.tobytes())


def time_first_result(workload: Workload, library: Path, executable: Path) -> float:
    """From starting a C program until it has written the results of its first step."""
    call = next(call for call in read_calls(workload.folder) if call.entry == "step")
    feeds = library.with_suffix(".feeds")
    write_feeds(call, feeds)
    with Session(library) as session:
        entries = list(session.entries)
    init = entries.index("init") if workload.is_training else -1
    numbers = map(str, [init, entries.index("step"), len(call.outputs)])
    command = [str(executable), str(library), str(feeds), *numbers]
    expected = [output for output in call.outputs if output is not None]

    times = []
    for _ in range(STARTS):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            data = [process.stdout.read(output.nbytes) for output in expected]
            times.append(time.perf_counter() - start)
        if process.returncode or not call.is_answered_by(
            [np.ndarray(e.shape, e.dtype, part) for part, e in zip(data, expected, strict=True)]
        ):
            raise BenchmarkError(f"the C program failed or was wrong on {workload.name}")
    return statistics.median(times)


def compare_memory(workload: Workload, options: Namespace) -> list[str]:
    """The peak of a Python process with Ingot, and that with the leanest peer in training."""
    rivals = choose_rivals(workload, options) if workload.is_training else []
    *theirs, ours = race([*rivals, Contestant("ingot", workload)], 0)
    if not theirs:
        return [format_bytes(ours.peak_bytes), ""]
    leanest = min(theirs, key=lambda result: result.peak_bytes)
    title = PEERS[leanest.contestant.peer].title
    return [format_bytes(ours.peak_bytes), f"{title} {format_bytes(leanest.peak_bytes)}"]


def report(options: Namespace) -> Table:
    workloads = [WORKLOADS[name] for name in options.workloads]
    export(workloads)
    table = Table("Workload", "Compiling", "Library", "First result", "Memory", "Leanest peer")
    with tempfile.TemporaryDirectory() as folder:
        executable = Path(folder, "first_result")
        source = Path(__file__).with_name("first_result.c")
        output_of("cc", "-O2", *STRICT, f"-I{REPOSITORY}", source, "-o", executable)
        for workload in workloads:
            start = time.perf_counter()
            library = Path(folder, f"lib{workload.name}.so")
            compile_file(workload.folder / "program.json", library)
            table.add(
                f"`{workload.name}`",
                f"{time.perf_counter() - start:.1f} s",
                format_bytes(library.stat().st_size),
                format_time(time_first_result(workload, library, executable)),
                *compare_memory(workload, options),
            )
    return table
