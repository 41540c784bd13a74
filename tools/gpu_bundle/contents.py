"""Compiles what goes into the bundle, and lays it out as the runner expects."""

import fnmatch
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import CompileError, compile_file, write_program
from harness.compiler import REPOSITORY
from harness.programs import Json

from . import programs
from .archive import Archive, Files

CPU = ("--cpu", "x86-64-v3")
GPU = (*CPU, "--target", "cuda")


def build(source: Path | Json, *flags: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        if not isinstance(source, Path):
            source = write_program(Path(folder) / "program.json", source)
        return compile_file(source, Path(folder) / "libcase.so", *flags).read_bytes()


def build_comparison(comparison: programs.Comparison) -> Files:
    return {
        "gpu.so": build(comparison.source, *GPU, *comparison.flags),
        "cpu.so": build(comparison.source, *CPU),
        "calls.json": json.dumps(comparison.script).encode(),
    }


def build_case(case: Path) -> Files:
    data = [path for path in (case / "calls.json", case / "arrays.npz") if path.exists()]
    library = build(case / "program.json", *GPU)
    return {"gpu.so": library} | {path.name: path.read_bytes() for path in data}


def find_cases(folders: list[Path]) -> list[Path]:
    """The cases that run. The suites take turns, so that none is lost if room runs out."""
    scripts = {path.resolve() for folder in folders for path in folder.rglob("calls.json")}
    cases = sorted(path.parent for path in scripts if "calls" in json.loads(path.read_text()))
    suites = [list(suite) for _, suite in itertools.groupby(cases, lambda case: case.parent)]
    return [case for turn in itertools.zip_longest(*suites) for case in turn if case]


class Packer:
    def __init__(self, archive: Archive, small: bool) -> None:
        self.archive = archive
        self.small = small
        self.packed = 0
        self.left_out = 0
        self.failures: list[str] = []

    def add_runner(self) -> None:
        for folder in Path(__file__).with_name("runner"), REPOSITORY / "test/harness":
            sources = {path.name: path.read_bytes() for path in sorted(folder.glob("*.py"))}
            self.archive.add(folder.name, sources)

    def add_benchmarks(self) -> None:
        sizes = programs.benchmark_sizes(self.small)
        files = {"sizes.json": json.dumps(sizes).encode()}
        files["mnist.so"] = build(programs.MNIST, *GPU, "--tf32")
        for precision, (dtype, flags) in programs.BENCHMARK_PRECISIONS.items():
            source = programs.square_matmul(sizes["matmul"], dtype)
            files[f"matmul_{precision}.so"] = build(source, *GPU, *flags)
        self.archive.add("benchmarks", files)

    def add_checks(self, cases: list[Path], pattern: str) -> None:
        builders: dict[str, Callable[[], Files]] = {}
        for name, comparison in programs.comparisons(self.small).items():
            builders[f"compared/{name}"] = partial(build_comparison, comparison)
        for case in cases:
            builders[f"{case.parent.name}/{case.name}"] = partial(build_case, case)

        packed = []
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = {name: pool.submit(builders[name]) for name in fnmatch.filter(builders, pattern)}
            for name in list(jobs):
                try:
                    files = jobs.pop(name).result()
                except (CompileError, RuntimeError) as error:
                    # A conformance case may be ahead of the compiler, but our programs are not.
                    if name.startswith("compared/"):
                        pool.shutdown(cancel_futures=True)
                        raise
                    print(f"{name}: {error}", file=sys.stderr)
                    self.failures.append(name)
                    continue
                if not self.archive.has_room_for(files):
                    self.left_out = 1 + len(jobs)
                    pool.shutdown(cancel_futures=True)
                    break
                self.archive.add(f"checks/{name}", files)
                packed.append(name)
        self.archive.add("checks", {"order.json": json.dumps(packed).encode()})
        self.packed = len(packed)
