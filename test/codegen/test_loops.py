"""Vector loops and reductions at sizes around their widths and their tasks, against NumPy."""

import numpy as np
import pytest

from harness import constant, entry, load, node, op, placeholder, program

LENGTHS = [0, 1, 3, 7, 8, 9, 31, 32, 33, 100, 1000, 70001]
REDUCTIONS = {"Sum": np.sum, "Max": np.max, "Min": np.min, "ArgMax": np.argmax, "ArgMin": np.argmin}


def reduction_program(shapes, dtype):
    graph, entries = [], {}
    for i, shape in enumerate(shapes):
        nodes = [node(f"{k}{i}_{axis}", k, f"x{i}", axis) for k in REDUCTIONS for axis in (0, 1)]
        graph += [placeholder(f"x{i}", shape, dtype), *nodes]
        entries[str(i)] = entry([f"x{i}"], [statement["name"] for statement in nodes])
    return program(graph, entries)


def check_reductions(session, name, x):
    wanted = [function(x, axis) for function in REDUCTIONS.values() for axis in (0, 1)]
    for got, want in zip(session.run(name, x), wanted, strict=True):
        np.testing.assert_array_equal(got, want.astype(got.dtype), f"of shape {x.shape}")


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8"])
def test_reductions_of_run_time_sizes(dtype):
    random = np.random.default_rng(0)
    with load(reduction_program([[None, None]], dtype)) as session:
        for long in LENGTHS[1:]:
            for shape in (long, 5), (2, long), (min(long, 100), 45):
                check_reductions(session, "0", random.integers(-9, 10, shape).astype(dtype))


def test_reductions_of_static_sizes():
    random = np.random.default_rng(1)
    shapes = [(1, 1), (128, 10), (7, 45), (3000, 33), (2, 70001), (70001, 3)]
    with load(reduction_program(shapes, "float32")) as session:
        for i, shape in enumerate(shapes):
            check_reductions(session, str(i), random.integers(-9, 10, shape).astype(np.float32))


def test_a_maximum_keeps_nan_in_any_lane():
    graph = [placeholder("x", [None]), node("high", "Max", "x"), node("low", "Min", "x")]
    with load(program(graph, {"run": entry(["x"], ["high", "low"])})) as session:
        for position in range(45):
            x = np.arange(45, dtype=np.float32)
            x[position] = np.nan
            assert np.isnan(session.run("run", x)).all()


def test_a_long_sum_keeps_its_precision():
    graph = [placeholder("n", [1], "int32"), node("sum", "Sum", op("Fill", "n", 0.1))]
    with load(program(graph, {"run": entry(["n"], ["sum"])})) as session:
        (total,) = session.run("run", [30_000_000])
    assert total == pytest.approx(3e6, rel=1e-5)


def test_broadcasting_decided_at_run_time():
    graph = [
        placeholder("x", [None, None]),
        placeholder("y", [None, None]),
        node("z", "Sub", op("Mul", "x", 2), "y"),
    ]
    random = np.random.default_rng(2)
    with load(program(graph, {"run": entry(["x", "y"], ["z"])})) as session:
        for n in LENGTHS:
            for shapes in [(3, n), (3, n)], [(1, n), (3, 1)], [(n, 2), (n, 1)], [(1, 1), (n, 3)]:
                x, y = (random.integers(-9, 10, shape).astype(np.float32) for shape in shapes)
                np.testing.assert_array_equal(session.run("run", x, y)[0], 2 * x - y, strict=True)


def test_threads_do_not_change_a_bit():
    graph = [
        placeholder("x", [None, 300]),
        node("gram", "MatMul", "x", "x", transpose_a=True),
        node("total", "Sum", op("Tanh", "x")),
        node("columns", "Sum", "x", 0),
    ]
    source = program(graph, {"run": entry(["x"], ["gram", "total", "columns"])})
    x = np.random.default_rng(3).normal(size=(2500, 300)).astype(np.float32)
    results = []
    for threads in 1, 2, 5:
        with load(source, threads=threads) as session:
            results.append([fetch.tobytes() for fetch in session.run("run", x)])
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8"])
def test_short_rows(dtype):
    shapes = [(None, 2), (None, 10), (8, 3), (45, 7), (1001, 12), (19, 16)]
    graph, entries = [], {}
    for i, shape in enumerate(shapes):
        columns = constant(np.arange(shape[1]), dtype)
        graph += [
            placeholder(f"x{i}", shape, dtype),
            node(f"high{i}", "Max", f"x{i}", 1, keep_dims=True),
            node(f"low{i}", "ArgMin", f"x{i}", 1),
            node(f"y{i}", "Add", op("Sub", f"x{i}", f"high{i}"), columns),
            node(f"sum{i}", "Sum", op("Minimum", f"x{i}", columns), 1),
        ]
        entries[str(i)] = entry([f"x{i}"], [f"{name}{i}" for name in ("low", "y", "sum")])
    random = np.random.default_rng(4)
    with load(program(graph, entries)) as session:
        for i, (rows, length) in enumerate(shapes):
            for count in [rows] if rows else [0, 1, 37, 20001]:
                x = random.integers(-5, 6, (count, length)).astype(dtype)
                if dtype != "int8":
                    x[::5, length // 2] = np.nan
                low, y, total = session.run(str(i), x)
                np.testing.assert_array_equal(low, np.nan_to_num(x, nan=9).argmin(1))
                np.testing.assert_array_equal(y, x - x.max(1, keepdims=True) + np.arange(length))
                np.testing.assert_array_equal(total, np.minimum(x, np.arange(length)).sum(1))
