"""Kernels without a reduction: vectors, remainders and tiles, and the CPU's meaning of each op."""

import numpy as np
import pytest

from harness import constant, entry, gpu, load, node, op, placeholder, program

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]
LENGTHS = [0, 1, 3, 4, 7, 8, 9, 255, 1023, 1024, 1025, 2049, 5003]


def one_entry(feeds, results):
    """`results` are operands, which become the fetches of the entry `run`."""
    nodes = [{"name": f"y{i}"} | result for i, result in enumerate(results)]
    names = [[statement["name"] for statement in part] for part in (feeds, nodes)]
    return program([*feeds, *nodes], {"run": entry(*names)})


def assert_same_as_cpu(source, *feeds):
    with load(source) as cpu, gpu.load(source) as session:
        pairs = zip(session.run("run", *feeds), cpu.run("run", *feeds), strict=True)
    for i, (got, want) in enumerate(pairs):
        np.testing.assert_array_equal(got, want, f"in fetch {i}", strict=True)


def awkward_values(dtype):
    """They give no subnormals, which only the CPU flushes."""
    if dtype in FLOATS:
        edges = [np.nan, np.inf, min(np.finfo(dtype).max, 1e30)]
        magnitudes = np.array([0, 0.1, 0.5, 1, 1.5, 2.5, 7, 300.7, 6e4, *edges], dtype)
        return np.concatenate([magnitudes, -magnitudes])
    info = np.iinfo(dtype)
    small = np.array([0, 1, 2, 7, 33, 100, -1, -3, -100]).astype(dtype)
    return np.concatenate([small, np.array([info.min, info.max, info.max // 3], dtype)])


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_exact_ops_mean_what_they_do_on_the_cpu(dtype):
    results = [op(kind, "a", "b") for kind in ("Sub", "Maximum", "Minimum", "Less", "NotEqual")]
    results.append(op("Add", op("Mul", "a", "b"), "a"))
    results += [op("Cast", "a", DstT=to) for to in ("bool", "int8", "uint64", *FLOATS)]
    results.append(op("Cast", op("Cast", "a", DstT="bfloat16"), DstT="float32"))
    if dtype in FLOATS:
        results += [op(kind, "a") for kind in ("Abs", "Floor", "Ceil", "Round", "Sqrt")]
        results += [op(kind, "a", "b") for kind in ("RealDiv", "FloorMod")]
    else:
        divisor = op("Select", op("Equal", "b", 0), op("OnesLike", "b"), "b")
        results += [op(kind, "a", divisor) for kind in ("FloorDiv", "FloorMod")]
        results += [op(kind, "a", "b") for kind in ("BitwiseXor", "LeftShift", "RightShift")]
    values = awkward_values(dtype)
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    feeds = [placeholder(name, a.shape, dtype) for name in "ab"]
    assert_same_as_cpu(one_entry(feeds, results), a, b)


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_of_libdevice(dtype):
    functions = {"Exp": np.exp, "Expm1": np.expm1, "Log": np.log, "Log1p": np.log1p}
    functions |= {"Tanh": np.tanh, "Sin": np.sin, "Cos": np.cos}
    results = [op(kind, "x") for kind in functions] + [op("Pow", "x", "x"), op("Atan2", "x", 2)]
    x = np.linspace(0.01, 5, 301).astype(dtype)
    exact = x.astype(np.float64)
    wanted = [function(exact) for function in functions.values()]
    wanted += [exact**exact, np.arctan2(exact, 2)]
    with gpu.load(one_entry([placeholder("x", x.shape, dtype)], results)) as session:
        for got, want in zip(session.run("run", x), wanted, strict=True):
            np.testing.assert_allclose(got, want, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
def test_vectors_leave_any_remainder(dtype):
    feeds = [placeholder("x", [None], dtype), placeholder("fixed", [5003], dtype)]
    results = [op("Add", "x", 3), op("Less", "x", 5), op("Add", "fixed", 1)]
    fixed = (np.arange(5003) % 101).astype(dtype)
    with gpu.load(one_entry(feeds, results)) as session:
        for length in LENGTHS:
            x = fixed[:length]
            for got, want in zip(
                session.run("run", x, fixed), [x + 3, x < 5, fixed + 1], strict=True
            ):
                np.testing.assert_array_equal(got, want.astype(got.dtype), strict=True)


def test_rows_that_are_not_aligned():
    x = np.arange(70 * 132, dtype=np.float32).reshape(70, 132)
    cuts = [(0, 128), (4, 128), (1, 128), (2, 130), (0, 131)]
    results = [op("Neg", op("Slice", "x", [0, first], [70, size])) for first, size in cuts]
    with gpu.load(one_entry([placeholder("x", x.shape)], results)) as session:
        for got, (first, size) in zip(session.run("run", x), cuts, strict=True):
            np.testing.assert_array_equal(got, -x[:, first : first + size])


def test_gathered_rows_of_any_length():
    widths = [64, 66, 67]
    tables = [np.arange(9 * width, dtype=np.float32).reshape(9, width) for width in widths]
    results = [op("Gather", constant(table), "rows") for table in tables]
    rows = np.random.default_rng(0).integers(0, 9, 100, np.int32)
    with gpu.load(one_entry([placeholder("rows", [None], "int32")], results)) as session:
        for got, table in zip(session.run("run", rows), tables, strict=True):
            np.testing.assert_array_equal(got, table[rows])


def test_broadcasting_decided_at_run_time():
    feeds = [placeholder(name, [None, None]) for name in "xy"]
    random = np.random.default_rng(1)
    with gpu.load(one_entry(feeds, [op("Sub", op("Mul", "x", 2), "y")])) as session:
        for n in LENGTHS:
            for shapes in [(3, n), (3, n)], [(1, n), (3, 1)], [(n, 2), (n, 1)], [(1, 1), (n, 3)]:
                x, y = (random.integers(-9, 10, shape).astype(np.float32) for shape in shapes)
                np.testing.assert_array_equal(session.run("run", x, y)[0], 2 * x - y, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
def test_transposes_in_tiles(dtype):
    orders = [(0, 2, 1), (2, 1, 0), (2, 0, 1)]
    feeds = [placeholder("x", [None] * 3, dtype), placeholder("fixed", [17, 32, 45], dtype)]
    results = [op("Transpose", name, list(order)) for name in ("x", "fixed") for order in orders]
    random = np.random.default_rng(2)
    fixed = random.integers(0, 9, (17, 32, 45)).astype(dtype)
    with gpu.load(one_entry(feeds, results)) as session:
        for shape in (2, 33, 65), (16, 1, 16), (40, 3, 15), (0, 20, 20), (20, 20, 0):
            x = random.integers(0, 9, shape).astype(dtype)
            wanted = [array.transpose(order) for array in (x, fixed) for order in orders]
            for got, want in zip(session.run("run", x, fixed), wanted, strict=True):
                np.testing.assert_array_equal(got, want, strict=True)


def test_an_update_in_place_happens_once():
    graph = [
        placeholder("x", [None, None]),
        node("v", "Variable", dtype="float32", shape=[67, 67]),
        node("set", "Assign", "v", "x"),
        node("add", "AssignAdd", "v", op("Slice", "x", [0, 1], [67, 67])),
    ]
    entries = {name: entry(["x"], targets=[name]) for name in ("set", "add")}
    x = np.arange(67 * 68, dtype=np.float32).reshape(67, 68)
    with gpu.load(program(graph, entries)) as session:
        session.run("set", x[:, :67].copy())
        session.run("add", x)
        np.testing.assert_array_equal(session.get_variable("v"), x[:, :67] + x[:, 1:])


def test_random_numbers_are_those_of_the_cpu():
    shapes = [[5], [5003], [64, 68], "shape"]
    results = [op("RandomUniform", shape, dtype="float32", seed=7) for shape in shapes]
    source = one_entry([placeholder("shape", [2], "int32")], results) | {"seed": 3}
    assert_same_as_cpu(source, np.array([33, 47], np.int32))
