"""A training step of the MNIST example against PyTorch's, and what it costs to ship."""

import gzip
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness import Session, compile_file
from harness.abi import Array
from harness.compiler import REPOSITORY
from harness.native import build_executable

DATA = Path("/usr/share/datasets/fashion-mnist")
FILES = ["train-images-idx3-ubyte", "train-labels-idx1-ubyte"]
EXAMPLES = REPOSITORY / "examples"
THREADS = 2
ROUNDS = 5
STEPS_PER_ROUND = 40


def time_steps(step: Callable[[], object]) -> list[float]:
    times = []
    for _ in range(STEPS_PER_ROUND):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return times


def time_peer(python: str, files: list[Path]) -> list[float]:
    script = Path(__file__).with_name("torch_mnist.py")
    command: list[str | Path] = [python, script, *files, str(THREADS), str(STEPS_PER_ROUND)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return [float(line) for line in done.stdout.split()]


def unzip(folder: Path) -> list[Path]:
    for name in FILES:
        with gzip.open(DATA / f"{name}.gz") as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)
    return [folder / name for name in FILES]


def measure_peak_megabytes(command: list[str | Path]) -> float:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode or usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        raise RuntimeError("the C program failed, or this process's own peak hides its peak")
    return usage.ru_maxrss * 1024 / 1e6


def report() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start = time.perf_counter()
        library = compile_file(EXAMPLES / "mnist.json", folder / "libmnist.so")
        print(f"compiling: {time.perf_counter() - start:.1f} s")
        print(f"library: {library.stat().st_size / 1e3:.0f} kB")
        files = unzip(folder)
        executable = build_executable(EXAMPLES / "train_mnist.c", [library], folder / "train")
        peak = measure_peak_megabytes([executable, *files, "100"])
        print(f"peak memory of the C program: {peak:.0f} MB")

        images: Array = np.fromfile(files[0], np.uint8, offset=16).reshape(-1, 28, 28)
        python = os.environ.get("TORCH_PYTHON")
        ours, theirs = [], []
        with Session(library, threads=THREADS) as session:
            session.run("init")
            session.run("load", images, np.fromfile(files[1], np.uint8, offset=8))
            for _ in range(ROUNDS):
                ours += time_steps(session.bind("train"))
                theirs += time_peer(python, files) if python else []

    own = statistics.median(ours)
    print(f"step: {own * 1e3:.1f} ms")
    if theirs:
        peer = statistics.median(theirs)
        print(f"step in PyTorch: {peer * 1e3:.1f} ms, {peer / own:.2f} times as long")
    else:
        print("set TORCH_PYTHON to a Python with PyTorch to compare with it")
