"""Loop kernels coalesce their accesses and avoid bank conflicts, as the stand-in measures it."""

import collections
import json

import numpy as np
import pytest

from harness import entry, gpu, op, placeholder, program, run_ingot

CASES = {
    "elementwise": ([256, 256], lambda x: op("Tanh", x)),
    "odd_rows": ([255, 255], lambda x: op("Sub", x, op("index", x, at="0"))),
    "transpose": ([256, 192], lambda x: op("Transpose", x, [1, 0])),
    "run_time_transpose": ([None, None], lambda x: op("Transpose", x, [1, 0])),
    "row_sums": ([256, 256], lambda x: op("Sum", x, 1)),
    "column_sums": ([256, 256], lambda x: op("Sum", x, 0)),
    "run_time_row_sums": ([None, None], lambda x: op("Sum", x, 1)),
    "run_time_column_sums": ([None, None], lambda x: op("Sum", x, 0)),
    "few_column_sums": ([16384, 4], lambda x: op("Sum", x, 0)),
    "softmax": ([256, 256], lambda x: op("Softmax", x)),
    "pooling": (
        [2, 32, 32, 32],
        lambda x: op("MaxPool", x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID"),
    ),
}


@pytest.fixture(scope="module")
def library():
    graph, entries = [], {}
    for name, (shape, compute) in CASES.items():
        graph += [placeholder(f"{name}_x", shape), {"name": name} | compute(f"{name}_x")]
        entries[name] = entry([f"{name}_x"], [name])
    return gpu.compile_program(program(graph, entries))


@pytest.mark.parametrize("name", CASES)
def test_traffic_is_near_the_least_possible(library, name, tmp_path):
    shape = [size or 256 for size in CASES[name][0]]
    np.save(tmp_path / "x.npy", np.ones(shape, np.float32))
    settings = gpu.environment(traffic=1, log=tmp_path / "log")
    done = run_ingot("run", library, name, f"{name}_x=x.npy", cwd=tmp_path, env=settings)
    assert done.returncode == 0, done.stderr

    actual, ideal = collections.Counter(), collections.Counter()
    for event in map(json.loads, (tmp_path / "log").read_text().splitlines()):
        if event["event"] == "traffic":
            actual[event["memory"]] += event["actual"]
            ideal[event["memory"]] += event["ideal"]
    assert ideal["global"] > 0
    # A warp's 128 bytes lie in five sectors, not four, where a row is not aligned.
    assert actual["global"] <= 1.25 * ideal["global"]
    assert actual["shared"] == ideal["shared"]
