"""Optimizers that update only some rows of a table, whose repeats the GPU finds by itself."""

import numpy as np
import pytest

import harness
from harness import CallError, entry, gpu, node, op, placeholder, program

TABLE = np.random.default_rng(1).normal(size=(30, 6)).astype(np.float32)


def make_program(count, **optimizer):
    picked = op("GatherV2", "table", op("Sub", "ids", 1), 0)
    graph = [
        placeholder("ids", [count], "int32"),
        node("table", "variable", TABLE),
        node("loss", "Sum", op("Square", picked)),
        node("update", "minimize", "loss", 0.01, **optimizer),
    ]
    return program(graph, {"train": entry(["ids"], ["loss"], ["update"])})


@pytest.mark.parametrize(
    ("count", "optimizer"),
    [
        (None, {"optimizer": "adagrad"}),
        (None, {"optimizer": "sgd", "clip_norm": 2.0}),
        (1, {"optimizer": "ftrl"}),
        (9, {"optimizer": "momentum", "momentum": 0.9}),
    ],
)
def test_a_step_changes_the_rows_that_the_cpu_does_and_waits_once(count, optimizer):
    random = np.random.default_rng(2)
    source = make_program(count, **optimizer)
    with gpu.load(source) as session, harness.load(source) as cpu:
        for size in [count] * 4 if count else [2100, 0, 1, 40]:
            ids = random.integers(3, 20, size, "int32")
            cpu.run("train", ids)
            with gpu.counting() as counts:
                session.run("train", ids)
        assert counts["synchronize"] == 1
        with pytest.raises(CallError, match="InvalidArgument"):
            session.run("train", np.arange(count or 5, dtype="int32"))
        for name in session.variables:
            np.testing.assert_allclose(session.get_variable(name), cpu.get_variable(name), 1e-5)
        np.testing.assert_array_equal(session.get_variable("table")[:2], TABLE[:2])
