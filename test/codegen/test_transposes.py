"""Kernels that read or write across their innermost loop, at sizes around a square and a block."""

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int8", "bool"])
def test_run_time_sizes(dtype):
    graph = [placeholder("x", [None] * 3, dtype), node("y", "Transpose", "x", [2, 1, 0])]
    random = np.random.default_rng(0)
    with load(program(graph, {"run": entry(["x"], ["y"])})) as session:
        for shape in (0, 2, 9), (9, 0, 9), (1, 1, 1), (8, 3, 8), (7, 2, 65), (131, 2, 200):
            x = random.integers(0, 2 if dtype == "bool" else 100, shape).astype(dtype)
            np.testing.assert_array_equal(session.run("run", x)[0], x.T, strict=True)


def test_static_sizes_with_other_work():
    shapes = [(16, 16), (19, 67), (64, 130), (257, 12)]
    graph, entries = [], {}
    for i, shape in enumerate(shapes):
        # The square is computed where the sum needs it, and stored across on the way.
        graph += [
            placeholder(f"x{i}", shape),
            placeholder(f"y{i}", shape[::-1]),
            node(f"square{i}", "Square", f"x{i}"),
            node(f"sum{i}", "Add", op("Transpose", f"square{i}", [1, 0]), f"y{i}"),
        ]
        entries[str(i)] = entry([f"x{i}", f"y{i}"], [f"sum{i}", f"square{i}"])
    random = np.random.default_rng(1)
    with load(program(graph, entries)) as session:
        for i, shape in enumerate(shapes):
            x, y = (random.integers(-99, 99, s).astype(np.float32) for s in (shape, shape[::-1]))
            total, square = session.run(str(i), x, y)
            np.testing.assert_array_equal(total, (x * x).T + y)
            np.testing.assert_array_equal(square, x * x)
