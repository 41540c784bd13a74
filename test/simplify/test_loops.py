"""Work that moves out of a loop fails only when it would have, and in the same order."""

import numpy as np
import pytest

from harness import CallError, entry, load, node, op, placeholder, program


def repeat(*body):
    """A function that runs `body` on `total` for each `i` below `n`."""
    return {
        "params": [],
        "body": [
            {"name": "total", "value": 0.0},
            {"for": "i", "in": op("range", "n"), "do": list(body)},
            {"return": ["total"]},
        ],
    }


def add(value):
    return node("total", "AddV2", "total", value)


def element(position):
    return op("index", "x", position, at="?")


FUNCTIONS = {
    "fixed_index": repeat(add(element("k"))),
    "count_then_index": repeat(op("assign_add", "count", 1), add(element("k"))),
    "index_then_read": repeat(add(element(op("AddV2", "i", "k"))), add(op("Sum", "weights"))),
    "skip_then_index": repeat(
        {"if": op("Less", "i", 2), "then": [{"continue": True}]}, add(element("k"))
    ),
    "neighbours": repeat(
        {"for": "j", "in": op("range", 1, op("dim", "x", 0)), "do": [add(element("j"))]},
        {
            "for": "j",
            "in": op("range", op("dim", "x", 0)),
            "do": [add(element(op("Add", "j", "k")))],
        },
    ),
}
X = [1, 2, 4]


@pytest.fixture(scope="module")
def session():
    graph = [
        placeholder("x", [None]),
        placeholder("n", [], "int32"),
        placeholder("k", [], "int32"),
        node("count", "variable", 0),
        node("weights", "variable", [8.0, 16.0]),
        node("start_count", "initialize", "count"),
        node("start_weights", "initialize", "weights"),
        *(node(f"{name}_total", name) for name in FUNCTIONS),
    ]
    entries = {name: entry(["x", "n", "k"], [f"{name}_total"]) for name in FUNCTIONS}
    entries["init"] = entry(targets=["start_count"])
    entries["start_weights"] = entry(targets=["start_weights"])
    with load(program(graph, entries, functions=FUNCTIONS)) as loaded:
        yield loaded


def test_loop_of_no_rounds_does_not_fail(session):
    assert session.run("fixed_index", X, 0, 99) == [0]
    assert session.run("fixed_index", X, 3, 2) == [12]
    with pytest.raises(CallError, match="InvalidArgument"):
        session.run("fixed_index", X, 1, 99)


def test_skipped_work_does_not_fail(session):
    assert session.run("skip_then_index", X, 2, 99) == [0]
    assert session.run("skip_then_index", X, 4, 1) == [4]


def test_effect_before_a_failure_happens(session):
    with pytest.raises(CallError, match="InvalidArgument"):
        session.run("count_then_index", X, 5, 99)
    np.testing.assert_array_equal(session.get_variable("count"), 1)


def test_missing_variable_is_reported_in_its_turn(session):
    assert session.run("index_then_read", X, 0, 0) == [0]
    with pytest.raises(CallError, match="InvalidArgument"):
        session.run("index_then_read", X, 2, 99)
    with pytest.raises(CallError, match="FailedPrecondition"):
        session.run("index_then_read", X, 9, 0)
    session.run("start_weights")
    assert session.run("index_then_read", X, 2, 1) == [54]


def test_count_bounds_only_the_indices_that_it_gives(session):
    assert session.run("neighbours", X, 2, 0) == [26]
    with pytest.raises(CallError, match="InvalidArgument"):
        session.run("neighbours", X, 1, 1)
