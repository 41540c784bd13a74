"""Runs one peer on one workload, in that peer's Python: worker RIVAL WORKLOAD [--images FOLDER].

It checks the answers and prints a digest of them. Then for each line with a number of seconds it
times one turn, and prints the median and its peak memory.
"""

import argparse
import gzip
import hashlib
import importlib
import itertools
import os
import sys
from pathlib import Path
from typing import TextIO

import numpy as np

from harness.abi import Array, DLTensor, from_dlpack

from .cases import read_calls
from .peers import PEERS, Bind, Flags, Value, count_threads, parse_rival
from .timing import set_up_process, time_turn
from .workloads import CACHE, WORKLOADS, Workload
from .workloads.tensors import Tensors, one_hot

MOST_IMAGES = 10000


def set_environment(flags: Flags) -> None:
    """The frameworks read these as they load."""
    threads = str(count_threads(flags))
    os.environ.update(
        OMP_NUM_THREADS=threads,
        MKL_NUM_THREADS=threads,
        JAX_PLATFORMS="cpu",
        TF_ENABLE_ONEDNN_OPTS=str(int("onednn" in flags)),
        TORCHINDUCTOR_CACHE_DIR=str(CACHE / "inductor"),
    )
    os.environ.setdefault("CXX", "g++")
    if "nothunks" in flags:
        os.environ["XLA_FLAGS"] = "--xla_cpu_use_thunk_runtime=false"


def pin_threads() -> None:
    """Workers that spin stall the calling thread if they share its core."""
    cores = sorted(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        thread = int(task.name)
        os.sched_setaffinity(thread, [cores[0] if thread == os.getpid() else cores[-1]])


def get_peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def to_numpy(result: Value) -> Array:
    return from_dlpack(result) if isinstance(result, DLTensor) else np.asarray(result).copy()


def check_answers(workload: Workload, bind: Bind) -> str:
    digest = hashlib.sha256()
    steps = [call for call in read_calls(workload.folder) if call.entry == "step"]
    for number, call in enumerate(steps, 1):
        results = [to_numpy(result) for result in bind(call.inputs)()]
        if not call.is_answered_by(results):
            sys.exit(f"wrong answer in call {number}:\n{results}\nTensorFlow's:\n{call.outputs}")
        for result in results:
            digest.update(result.tobytes())
    return digest.hexdigest()


def read_batches(folder: Path, size: int) -> list[Tensors]:
    def read(name: str, header_bytes: int) -> Array:
        data = gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    images = read("images-idx3", 16).reshape(-1, 784)[:MOST_IMAGES] / np.float32(255)
    labels = one_hot(read("labels-idx1", 8), 10)
    starts = range(0, len(images) - size + 1, size)
    return [{"x": images[at : at + size], "y": labels[at : at + size]} for at in starts]


def serve(workload: Workload, bind: Bind, flags: Flags, images: Path | None, out: TextIO) -> None:
    digest = check_answers(workload, bind)
    inputs = workload.inputs(**workload.timed_changes)
    batches = read_batches(images, len(inputs["x"])) if images else [inputs]
    calls = itertools.cycle([bind(list((inputs | batch).values())) for batch in batches])
    if "pinned" in flags:
        pin_threads()
    print(digest, file=out, flush=True)
    for line in sys.stdin:
        print(time_turn(calls, float(line)), get_peak_bytes(), file=out, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rival")
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--images", type=Path)
    options = parser.parse_args()
    name, flags = parse_rival(options.rival)
    peer, workload = PEERS[name], WORKLOADS[options.workload]

    # Whatever a framework prints must not be taken for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    set_up_process()
    set_environment(flags)
    module = importlib.import_module(f"benchmark.peers.{peer.module}")
    if peer.model_file and not (workload.folder / peer.model_file).exists():
        module.convert(workload, workload.folder / peer.model_file)
    serve(workload, module.build(workload, flags), flags, options.images, replies)


if __name__ == "__main__":
    main()
