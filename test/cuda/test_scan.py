"""Scans on the GPU: by threads and by warps, whole and in pieces."""

import numpy as np
import pytest

from harness import entry, gpu, node, placeholder, program

KNOWN = [((2,), 0), ((3,), 0), ((5, 33), 1), ((6200,), 0), ((700, 9), 0), ((3, 300, 2), 1)]
TYPES = ["float32", "float64", "float16", "int8", "uint16", "int64"]


@pytest.fixture(scope="module")
def session():
    graph, entries = [], {}

    def add(name, kind, shape, axis, dtype="float32", **attrs):
        graph.append(placeholder(f"{name}_x", shape, dtype))
        graph.append(node(name, kind, f"{name}_x", axis, **attrs))
        entries[name] = entry([f"{name}_x"], [name])

    for dtype in TYPES:
        add(f"rows_{dtype}", "Cumsum", [None, None], 1, dtype)
    add("columns", "Cumsum", [None] * 3, 1)
    add("backwards", "Cumsum", [None, None], 1, exclusive=True, reverse=True)
    add("product", "Cumprod", [None, None], 1)
    add("integer_product", "Cumprod", [None, None], 1, "int32")
    add("largest", "CumulativeLogsumexp", [None], 0)
    for number, (shape, axis) in enumerate(KNOWN):
        add(f"known_{number}", "Cumsum", shape, axis)
    with gpu.load(program(graph, entries)) as loaded:
        yield loaded


def whole_numbers(shape, dtype="float32"):
    """Their sums are the same in any order."""
    return np.random.default_rng(3).integers(-3, 4, shape).astype(dtype)


def check(session, name, x, expected):
    np.testing.assert_array_equal(session.run(name, x)[0], expected, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type(session, dtype):
    x = whole_numbers((3, 301), dtype)
    check(session, f"rows_{dtype}", x, np.cumsum(x, 1, dtype))


@pytest.mark.parametrize(
    "shape", [(0, 5), (5, 0), (3, 1), (9, 2), (1, 33), (2, 257), (1, 4096), (3, 4099), (1, 70001)]
)
def test_rows(session, shape):
    x = whole_numbers(shape)
    check(session, "rows_float32", x, np.cumsum(x, 1))
    check(session, "backwards", x, np.cumsum(x[:, ::-1], 1)[:, ::-1] - x)


@pytest.mark.parametrize(
    "shape", [(2, 5, 0), (2, 1, 3), (3, 17, 100), (1, 256, 1), (2, 389, 37), (1, 40000, 1)]
)
def test_columns(session, shape):
    x = whole_numbers(shape)
    check(session, "columns", x, np.cumsum(x, 1))


@pytest.mark.parametrize("number", range(len(KNOWN)))
def test_known_sizes(session, number):
    shape, axis = KNOWN[number]
    x = whole_numbers(shape)
    check(session, f"known_{number}", x, np.cumsum(x, axis))


def test_only_a_long_line_takes_further_launches(session):
    def count_launches(length):
        with gpu.counting() as counts:
            session.run("rows_float32", whole_numbers((1, length)))
        return counts["launch"]

    assert count_launches(10000) == count_launches(1000) + 2


def test_a_product_after_a_zero_does_not_overflow(session):
    x = np.full((2, 5000), 1e10, np.float32)
    x[:, 1] = 0
    check(session, "product", x, np.cumprod(x, 1))


def test_a_product_of_integers_wraps(session):
    x = 2 * whole_numbers((2, 5000), "int32") + 1
    check(session, "integer_product", x, np.cumprod(x, 1, "int32"))


def test_a_running_maximum_carries_a_nan_on(session):
    x = np.linspace(0, 900, 7000, dtype=np.float32) + whole_numbers(7000)
    x[5000] = np.nan
    with np.errstate(invalid="ignore"):
        expected = np.logaddexp.accumulate(x.astype(np.float64))
    np.testing.assert_allclose(session.run("largest", x)[0], expected, rtol=1e-5, atol=1e-5)
