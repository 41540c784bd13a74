"""Long reductions, which the GPU makes in parts."""

import numpy as np
import pytest

from harness import entry, gpu, node, op, placeholder, program


@pytest.fixture(scope="module")
def session():
    graph, entries = [], {}

    def add(name, shape, build):
        graph.append(placeholder(f"{name}_x", shape))
        graph.append(node(name, "Identity", build(f"{name}_x")))
        entries[name] = entry([f"{name}_x"], [name])

    add("all", [None], lambda x: op("Sum", x, 0))
    add("columns", [None, None], lambda x: op("Sum", x, 0))
    add("rows", [None, 33001], lambda x: op("Sum", x, 1))
    add("inner_loop", [3, 2, 30000], lambda x: op("Sum", x, [0, 2]))
    add("largest", [None], lambda x: op("ArgMax", x, 0))
    add("least_of_columns", [5000, 9], lambda x: op("ArgMin", x, 0, output_type="int32"))
    with gpu.load(program(graph, entries)) as loaded:
        yield loaded


def whole_numbers(*shape):
    """Their sums are the same in any order, and their extremes come many times."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "shape", "axes"),
    [
        *[("all", (size,), 0) for size in (0, 1, 4097, 70001)],
        *[("columns", shape, 0) for shape in ((0, 3), (3, 0), (1001, 7), (3, 20000))],
        *[("rows", (count, 33001), 1) for count in (0, 3)],
        ("inner_loop", (3, 2, 30000), (0, 2)),
    ],
)
def test_sums(session, name, shape, axes):
    x = whole_numbers(*shape)
    np.testing.assert_array_equal(session.run(name, x)[0], x.sum(axes), strict=True)


@pytest.mark.parametrize("winner", [0, 4095, 4096, 12345, 20000])
def test_a_search_finds_the_first_winner_and_passes_over_nan(session, winner):
    x = whole_numbers(20001)
    x[1::1000] = np.nan
    x[winner::3000] = 9
    assert session.run("largest", x)[0] == winner


@pytest.mark.parametrize("filler", [np.nan, -np.inf])
def test_a_search_without_a_winner_gives_zero(session, filler):
    assert session.run("largest", np.full(9000, filler, np.float32))[0] == 0


def test_searches_side_by_side(session):
    x = np.random.default_rng(2).integers(0, 2000, (5000, 9)).astype(np.float32)
    with gpu.counting() as counts:
        (positions,) = session.run("least_of_columns", x)
    assert counts["launch"] == 2
    np.testing.assert_array_equal(positions, x.argmin(0))
