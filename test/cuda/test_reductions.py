"""Reductions at sizes around those of warps, blocks and vectors, against NumPy."""

import numpy as np
import pytest

from harness import entry, gpu, node, op, placeholder, program

LENGTHS = [1, 2, 3, 7, 31, 32, 33, 100, 256, 257, 1000, 20001]
REDUCTIONS = {"Sum": np.sum, "Max": np.max, "Min": np.min, "ArgMax": np.argmax, "ArgMin": np.argmin}


def reduction_program(shapes, dtype, kinds=tuple(REDUCTIONS)):
    """An entry for each shape, which reduces along each axis."""
    graph, entries = [], {}
    for i, shape in enumerate(shapes):
        axes = range(len(shape))
        nodes = [node(f"{k}{i}_{axis}", k, f"x{i}", axis) for k in kinds for axis in axes]
        graph += [placeholder(f"x{i}", shape, dtype), *nodes]
        entries[str(i)] = entry([f"x{i}"], [statement["name"] for statement in nodes])
    return program(graph, entries)


def check_reductions(session, name, x, kinds=tuple(REDUCTIONS)):
    """Small integers make sums exact in any order, and give many ties."""
    wanted = [REDUCTIONS[kind](x, axis) for kind in kinds for axis in range(x.ndim)]
    for got, want in zip(session.run(name, x), wanted, strict=True):
        np.testing.assert_array_equal(got, want.astype(got.dtype), f"of shape {x.shape}")


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8"])
def test_run_time_sizes(dtype):
    random = np.random.default_rng(0)
    with gpu.load(reduction_program([[None, None]], dtype)) as session:
        for long in LENGTHS:
            for shape in (long, 3), (2, long), (min(long, 100), 45):
                check_reductions(session, "0", random.integers(-9, 10, shape).astype(dtype))


def test_a_run_time_number_of_rows():
    random = np.random.default_rng(1)
    widths = [1, 10, 64, 1028]
    with gpu.load(reduction_program([[None, width] for width in widths], "float32")) as session:
        for i, width in enumerate(widths):
            for rows in 1, 5, 70, 40000 // width:
                x = random.integers(-9, 10, (rows, width)).astype(np.float32)
                check_reductions(session, str(i), x)


def test_static_sizes():
    random = np.random.default_rng(2)
    shapes = [(1, 1), (128, 10), (7, 45), (600, 33), (2, 20001), (20001, 3), (68, 132), (5, 36, 44)]
    with gpu.load(reduction_program(shapes, "float32")) as session:
        for i, shape in enumerate(shapes):
            check_reductions(session, str(i), random.integers(-9, 10, shape).astype(np.float32))


@pytest.mark.parametrize("dtype", ["float16", "float64", "uint8", "int16", "int64"])
def test_vectors_of_each_width(dtype):
    x = np.random.default_rng(3).integers(0, 8, (72, 136)).astype(dtype)
    kinds = ("Sum", "Min", "ArgMax")
    with gpu.load(reduction_program([x.shape], dtype, kinds)) as session:
        check_reductions(session, "0", x, kinds)


def test_several_axes_at_once():
    axes = [(0, 2), (1, 3), (0, 1, 2, 3)]
    shapes = [(3, 20, 7, 12), (None, None, None, None)]
    graph, entries = [], {}
    for i, shape in enumerate(shapes):
        sums = [node(f"y{i}_{k}", "Sum", f"x{i}", list(some)) for k, some in enumerate(axes)]
        graph += [placeholder(f"x{i}", shape), *sums]
        entries[str(i)] = entry([f"x{i}"], [statement["name"] for statement in sums])
    x = np.random.default_rng(4).integers(-9, 10, shapes[0]).astype(np.float32)
    with gpu.load(program(graph, entries)) as session:
        for name in entries:
            for got, some in zip(session.run(name, x), axes, strict=True):
                np.testing.assert_array_equal(got, x.sum(some))


def test_empty_reductions_give_their_identity():
    kinds = {"Sum": 0, "Prod": 1, "Max": -np.inf}
    graph = [placeholder("x", [None, None]), *(node(kind, kind, "x", 1) for kind in kinds)]
    with gpu.load(program(graph, {"run": entry(["x"], list(kinds))})) as session:
        for rows, columns in (300, 0), (0, 300), (0, 0):
            results = session.run("run", np.zeros((rows, columns), np.float32))
            for got, identity in zip(results, kinds.values(), strict=True):
                np.testing.assert_array_equal(got, np.full(rows, identity, np.float32), strict=True)


def test_any_and_all_see_each_thread():
    graph = [
        placeholder("x", [None, None], "bool"),
        node("any", "Any", "x", 1),
        node("all", "All", op("LogicalNot", "x"), 0),
    ]
    x = np.eye(300, dtype=bool) & (np.arange(300) % 3 > 0)
    with gpu.load(program(graph, {"run": entry(["x"], ["any", "all"])})) as session:
        some, none = session.run("run", x)
    np.testing.assert_array_equal(some, x.any(1))
    np.testing.assert_array_equal(none, ~x.any(0))


def test_a_maximum_keeps_nan_from_any_thread():
    graph = [placeholder("x", [300, 300]), node("high", "Max", "x", 1), node("low", "Min", "x", 0)]
    x = np.where(np.eye(300), np.nan, 1).astype(np.float32)
    with gpu.load(program(graph, {"run": entry(["x"], ["high", "low"])})) as session:
        assert np.isnan(session.run("run", x)).all()


def test_a_softmax_is_one_launch():
    shapes = [(128, 10), (70, 1000), (333, 64), (None, 24), (None, None)]
    graph, entries = [], {}
    for i, shape in enumerate(shapes):
        graph += [placeholder(f"x{i}", shape), node(f"y{i}", "Softmax", f"x{i}")]
        entries[str(i)] = entry([f"x{i}"], [f"y{i}"])
    random = np.random.default_rng(5)
    with gpu.load(program(graph, entries)) as session:
        for i, (rows, columns) in enumerate(shapes):
            for fallback in (1, 1), (131, 37), (3, 2500):
                x = random.normal(size=(rows or fallback[0], columns or fallback[1]))
                with gpu.counting() as counts:
                    (got,) = session.run(str(i), x.astype(np.float32))
                want = np.exp(x) / np.exp(x).sum(1, keepdims=True)
                np.testing.assert_allclose(got, want, rtol=1e-5)
                assert counts["launch"] == 1 or columns is None
