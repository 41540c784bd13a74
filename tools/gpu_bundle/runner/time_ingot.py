"""The benchmarks in Ingot.

Usage: time_ingot OUTPUT_FOLDER (train | matmul)
"""

import ctypes
import json
import sys
from pathlib import Path

import numpy as np

from harness import Session
from harness.abi import DLTensor, to_dlpack

from . import timing
from .cuda import Gpu
from .processes import BUNDLE

DLPACK_CUDA = 2
# The one that PyTorch uses.
LEGACY_STREAM = 1


def start_training(**options: object) -> Session:
    session = Session(BUNDLE / "benchmarks/mnist.so", **options)
    session.run("init")
    session.run("load", *timing.make_examples())
    return session


def time_training(output: Path) -> None:
    with start_training() as session:
        train = session.bind("train")

        def step() -> float:
            loss, _ = train()
            return ctypes.c_float.from_address(loss.data + loss.byte_offset).value

        timing.report_training("", step)
    with start_training(profile=True) as session:
        for _ in range(timing.SIZES["warm_up"]):
            session.run("train")
        (output / "train_profile.json").write_text(json.dumps(session.report()))


def time_matmul(gpu: Gpu, precision: str) -> None:
    factors = timing.make_factors(precision)
    feeds, fetches = (DLTensor * 2)(*map(to_dlpack, factors)), (DLTensor * 1)()
    for feed, factor in zip(feeds, factors, strict=True):
        feed.data, feed.device_type = gpu.upload(factor), DLPACK_CUDA

    library = BUNDLE / f"benchmarks/matmul_{precision}.so"
    with Session(library, gpu_fetches=True, gpu_stream=LEGACY_STREAM) as session:
        index = list(session.entries).index("matmul")

        def multiply() -> None:
            if session.api.run(session.handle, index, feeds, len(feeds), fetches, len(fetches)):
                raise RuntimeError(session.api.last_error().decode())

        times = timing.time_calls(multiply, gpu.synchronize, timing.SIZES["products"])
        product = np.empty_like(factors[0])
        gpu.download(fetches[0].data + fetches[0].byte_offset, product)
    timing.report_matmul(precision, factors, product, times)


if __name__ == "__main__":
    _, folder, task = sys.argv
    with Gpu() as first_gpu:
        if task == "train":
            time_training(Path(folder))
        else:
            for name in timing.DTYPES:
                time_matmul(first_gpu, name)
