"""Working in place must never show. Variables are read from outside, as a fetch would hide it."""

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program

START = np.array([1, 2, 3], np.float32)
CHANGES = {
    "scan": (lambda x: op("Cumsum", x, 0), np.cumsum),
    "scatter": (lambda x: op("TensorScatterUpdate", x, [[0]], [9]), lambda x: [9, *x[1:]]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_later_change_to_an_assigned_value_leaves_the_variable(change):
    make_op, reference = CHANGES[change]
    graph = [
        node("v", "variable", START),
        node("doubled", "Mul", "v", 2),
        node("update", "assign", "v", "doubled"),
        node("changed", "Identity", make_op("doubled")),
        node("w", "variable", make_op("v")),
    ]
    with load(program(graph, {"run": entry([], ["changed"], ["update"])})) as session:
        np.testing.assert_array_equal(session.get_variable("v"), START)
        np.testing.assert_array_equal(session.get_variable("w"), reference(START))
        np.testing.assert_array_equal(session.run("run")[0], reference(2 * START))
        np.testing.assert_array_equal(session.get_variable("v"), 2 * START)


def test_two_variables_given_one_value_stay_apart():
    graph = [
        node("online", "variable", START),
        node("target", "variable", START),
        node("raised", "assign_add", "online", [1, 1, 1]),
        node("copied", "assign", "target", "raised"),
        node("nudged", "ScatterAdd", "target", [0], [10]),
    ]
    with load(program(graph, {"run": entry([], [], ["copied", "nudged"])})) as session:
        session.run("run")
        np.testing.assert_array_equal(session.get_variable("online"), [2, 3, 4])
        np.testing.assert_array_equal(session.get_variable("target"), [12, 3, 4])


def test_an_empty_tensor_with_a_long_axis_takes_no_time():
    graph = [
        placeholder("shape", [3], "int64"),
        node("empty", "Fill", "shape", 1.0),
        node("scanned", "Cumsum", "empty", 0),
        node("total", "Sum", op("Transpose", "scanned", [1, 0, 2])),
    ]
    with load(program(graph, {"run": entry(["shape"], ["total"])})) as session:
        assert session.run("run", [10**12, 2, 0]) == [0]


def test_run_time_padding_of_eight_axes():
    graph = [
        placeholder("x", [2] * 8),
        placeholder("widths", [8, 2], "int32"),
        node("y", "Pad", op("Neg", op("Pad", "x", "widths")), "widths"),
    ]
    x = np.arange(256, dtype=np.float32).reshape([2] * 8)
    widths = np.eye(8, 2, dtype=np.int32)
    with load(program(graph, {"run": entry(["x", "widths"], ["y"])})) as session:
        np.testing.assert_array_equal(session.run("run", x, widths)[0], np.pad(-x, 2 * widths))


def test_a_carried_list_is_handed_on_before_it_is_emptied():
    body = [
        node("current", "append", op("append", op("list"), 1.0), 2.0),
        node("previous", "list"),
        {"name": "total", "value": 0.0},
        {
            "for": "i",
            "in": op("range", "rounds"),
            "do": [
                node("total", "Sum", op("stack", op("append", "current", 4.0))),
                {"name": "previous", "value": "current"},
                node("current", "list"),
            ],
        },
        {"return": [op("stack", "previous"), "total"]},
    ]
    graph = [placeholder("rounds", [], "int32"), node(["kept", "total"], "rotate", "rounds")]
    functions = {"rotate": {"params": ["rounds"], "body": body}}
    source = program(graph, {"run": entry(["rounds"], ["kept", "total"])}, functions=functions)
    with load(source) as session:
        assert [fetch.tolist() for fetch in session.run("run", 1)] == [[1, 2], 7]
        assert [fetch.tolist() for fetch in session.run("run", 2)] == [[], 4]
