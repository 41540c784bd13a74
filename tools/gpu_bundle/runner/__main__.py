"""Runs the bundle: the checks, the benchmarks, and the checks again under compute-sanitizer."""

import argparse
import json
import shutil
import sys
import time
from pathlib import Path

from . import benchmarks, checks
from .cuda import CudaError, Gpu

PARTS = ("checks", "benchmarks", "sanitizer")
# The runtime expects some driver calls to fail, and copies unwritten bytes when a buffer grows.
SANITIZER_FLAGS = ["--error-exitcode=99", "--print-limit=20", "--report-api-errors=no"]
SANITIZER_TOOLS = {
    "memcheck": [],
    "racecheck": [],
    "synccheck": [],
    "initcheck": ["--check-api-memory-access=no"],
}
# Of the time that is left, for a part that is not the last.
PART_SHARE = 0.6


def describe_gpu() -> str:
    try:
        with Gpu() as gpu:
            return gpu.describe()
    except (OSError, CudaError) as error:
        sys.exit(f"there is no usable GPU: {error}")


def sanitize(names: list[str], deadline: float, output: Path) -> dict[str, checks.Summary]:
    program = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if not program:
        print("sanitizer: skipped, there is no compute-sanitizer")
        return {}
    summaries = {}
    for done, (tool, flags) in enumerate(SANITIZER_TOOLS.items()):
        sanitizer = [program, f"--tool={tool}", *SANITIZER_FLAGS, *flags]
        share = (deadline - time.time()) / (len(SANITIZER_TOOLS) - done)
        summaries[tool] = checks.run(
            names, time.time() + share, output / "sanitizer.log", sanitizer
        )
        summaries[tool].show(tool)
    return summaries


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m runner", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", default="*", metavar="GLOB", help="the checks to run, by name")
    parser.add_argument("--seconds", type=float, default=540, help="the time for everything")
    parser.add_argument("--output", type=Path, default=Path("results"), help="a folder for logs")
    parser.add_argument("--peer-python", default=sys.executable, help="has PyTorch and JAX")
    parser.add_argument("--peer-device", choices=("cuda", "cpu"), default="cuda")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    end: float = time.time() + options.seconds

    def deadline_of(part: str) -> float:
        is_last = part == max(options.parts, key=PARTS.index)
        return end if is_last else time.time() + PART_SHARE * (end - time.time())

    results: dict[str, object] = {"gpu": describe_gpu()}
    print(results["gpu"], flush=True)
    names = checks.find(options.only)
    summaries, is_measured = {}, True
    if "checks" in options.parts:
        summaries["checks"] = checks.run(
            names, deadline_of("checks"), options.output / "checks.log"
        )
        summaries["checks"].show("checks")
    if "benchmarks" in options.parts:
        peers = benchmarks.Peers(options.peer_python, options.peer_device)
        measurements = benchmarks.run(peers, deadline_of("benchmarks"), options.output)
        results["benchmarks"] = measurements
        is_measured = all("failure" not in row for row in measurements if row["who"] == "ingot")
    if "sanitizer" in options.parts:
        summaries |= sanitize(names, end, options.output)

    results |= {name: vars(summary) for name, summary in summaries.items()}
    (options.output / "results.json").write_text(json.dumps(results, indent=1))
    return 0 if is_measured and not any(summary.failed for summary in summaries.values()) else 1


sys.exit(main())
