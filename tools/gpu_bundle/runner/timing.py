"""The inputs and the clock that Ingot and its peers are all measured with."""

import json
import statistics
import time
from collections.abc import Callable

import numpy as np

from harness.abi import Array

from .processes import BUNDLE, report

SIZES: dict[str, int] = json.loads((BUNDLE / "benchmarks/sizes.json").read_text())
BATCH = 128
DROPOUT_RATE = 0.75
LEARNING_RATE = 0.001
DTYPES = {"f32": "float32", "tf32": "float32", "f16": "float16"}
# Of a product's norm. Beyond these it is not the product, or not in that precision.
LARGEST_ERRORS = {"f32": 1e-5, "tf32": 2e-3, "f16": 2e-3}

Action = Callable[[], object]


def time_calls(call: Action, wait: Action, count: int) -> dict[str, float]:
    """Seconds for a call, by the host's clock, over rounds that each end with the GPU idle."""
    rounds = []
    for calls in [SIZES["warm_up"]] + [count] * SIZES["rounds"]:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        rounds.append((time.perf_counter() - start) / calls)
    timed = rounds[1:]
    return {"seconds": statistics.median(timed), "least": min(timed), "most": max(timed)}


def make_examples() -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    images = random.integers(0, 256, (SIZES["examples"], 28, 28), np.uint8)
    return images, random.integers(0, 10, SIZES["examples"], np.uint8)


def report_training(variant: str, step: Callable[[], float]) -> None:
    """`step` brings the loss and the accuracy to the host, and returns the loss."""
    times = time_calls(step, lambda: None, SIZES["steps"])
    loss = step()
    if not np.isfinite(loss):
        raise ValueError(f"the loss is {loss}")
    report(task="train", variant=variant, loss=loss, **times)


def report_queued_training(variant: str, step: Action, wait: Action) -> None:
    """A peer need not read each step's results, and so can run ahead of the GPU. Ingot cannot."""
    report(task="train", variant=f"{variant}, unread", **time_calls(step, wait, SIZES["steps"]))


def make_factors(precision: str) -> list[Array]:
    random = np.random.default_rng(0)
    shape = (SIZES["matmul"],) * 2
    return [random.standard_normal(shape).astype(DTYPES[precision]) for _ in range(2)]


def report_matmul(
    precision: str, factors: list[Array], product: Array, times: dict[str, float]
) -> None:
    rows = slice(None, None, 61)
    exact = factors[0][rows].astype(float) @ factors[1].astype(float)
    error = float(np.linalg.norm(product[rows] - exact) / np.linalg.norm(exact))
    if not error < LARGEST_ERRORS[precision]:
        raise ValueError(f"the {precision} product has a relative error of {error}")
    teraflops = 2 * SIZES["matmul"] ** 3 / times["seconds"] / 1e12
    report(task=f"matmul {precision}", variant="", error=error, teraflops=teraflops, **times)
