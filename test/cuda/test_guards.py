"""A check that fails in a kernel ends the call exactly as it does on the CPU."""

import numpy as np
import pytest

import harness
from harness import CallError, entry, gpu, node, op, placeholder, program

ROWS = 50
GOOD = np.arange(300, dtype=np.int32) % ROWS
BAD = np.where(np.arange(300) >= 123, np.arange(300), GOOD).astype(np.int32)
FED = np.ones((ROWS + 1, 4), np.float32) / 512

LOOK_UP = {"params": ["ids"], "body": [{"return": [op("GatherV2", "table", "ids", 0)]}]}
ACCUMULATE = {
    "params": ["ids", "rounds"],
    "body": [
        {
            "for": "i",
            "in": op("range", "rounds"),
            "do": [
                op("assign_add", "before", 1),
                op("assign_add", "table", op("OnesLike", "table")),
                node("rows", "look_up", op("AddV2", "ids", "i")),
                op("assign_add", "seen", op("Sum", "rows")),
                op("assign_add", "after", 1),
            ],
        }
    ],
}
GRAPH = [
    placeholder("ids", [None], "int32"),
    placeholder("rounds", [], "int32"),
    placeholder("fed", [None, 4]),
    node("table", "variable", np.arange(ROWS * 4.0).reshape(ROWS, 4) / 64),
    node("before", "variable", 0),
    node("after", "variable", 0),
    node("seen", "variable", 0.0),
    node("on_cpu", "variable", np.zeros(5000)) | {"device": "/cpu:0"},
    node("bias", "variable", np.ones(4)),
    node("batches", "iterator", op("RangeDataset", 0, 100, 1)),
    node("first", "assign_add", "before", 1),
    node("rows", "look_up", "ids"),
    node("noise", "RandomUniform", [4], dtype="float32"),
    node("loss", "Sum", op("Mul", op("Square", op("Mul", "rows", "noise")), 0.01)),
    node("dense", "AddV2", "loss", op("Sum", op("Square", "table"))),
    node("step", "minimize", "dense", 0.5, optimizer="adam", variables=["table"]),
    node("last", "assign_add", "after", 1),
    node("large", "assign_add", "on_cpu", op("OnesLike", "on_cpu")) | {"device": "/cpu:0"},
    node("next", "IteratorGetNext", "batches"),
    node("looped", "accumulate", "ids", "rounds"),
    node("quotient", "FloorDiv", 1000, op("Sub", "ids", 200)),
    node("few", "Assert", op("Less", op("Max", "ids"), ROWS), "ids", op("Max", "ids"), summarize=4),
    node("many", "Assert", op("Less", op("Max", "ids"), ROWS), op("Neg", "ids"), summarize=-1),
    node("picked", "GatherV2", "fed", "ids", 0),
    node("shift", "Tanh", op("Sum", "picked", 0)),
    node("shifted", "assign_add", "bias", "shift"),
    node("running", "Cumsum", "shift", 0),
    node("replaced", "TensorScatterUpdate", "fed", op("ExpandDims", "ids", 1), "picked"),
    node("slope", "gradients", op("Sum", op("Square", "replaced")), "fed"),
]
ENTRIES = {
    "train": entry(["ids"], ["loss"], ["first", "step", "last"]),
    "effects": entry(["ids"], ["rows", "next"], ["large"]),
    "loop": entry(["ids", "rounds"], [], ["looped"]),
    "both": entry(["ids"], ["rows", "quotient"]),
    "divide": entry(["ids"], ["quotient"]),
    "few": entry(["ids"], [], ["few"]),
    "many": entry(["ids"], [], ["many"]),
    "pick": entry(["fed", "ids"], ["picked"]),
    "shift": entry(["fed", "ids"], ["running"], ["shifted"]),
    "slope": entry(["fed", "ids"], ["slope"]),
    "peek": entry([], ["noise", "next"]),
}
PROGRAM = program(GRAPH, ENTRIES, functions={"look_up": LOOK_UP, "accumulate": ACCUMULATE})


@pytest.fixture(scope="module")
def libraries():
    return harness.compile_program(PROGRAM), gpu.compile_program(PROGRAM)


def observe(library, calls):
    """The errors of `calls`, and all that can be seen of the session after them."""
    with harness.compiler.open_session(library) as session:
        errors = []
        for name, *feeds in calls:
            try:
                session.run(name, *feeds)
                errors.append(None)
            except CallError as error:
                errors.append(str(error))
        uninitialized = session.report()["uninitialized"]
        names = [name for name in session.variables if name not in uninitialized]
        state = {name: session.get_variable(name) for name in names}
        state["noise"], state["next"] = session.run("peek")
        return errors, state


@pytest.mark.parametrize(
    "calls",
    [
        [("train", BAD)],
        [("train", GOOD), ("train", BAD), ("train", GOOD)],
        [("effects", GOOD), ("effects", BAD)],
        [("loop", GOOD // 2, 40)],
        [("loop", GOOD, 2**31 - 1)],
        [("both", BAD)],
        [("divide", BAD), ("divide", GOOD)],
        [("few", GOOD), ("few", BAD)],
        [("many", GOOD), ("many", BAD)],
        [("pick", FED[:0], GOOD[:0]), ("pick", FED[:0], GOOD)],
        [("shift", FED, BAD), ("shift", FED, GOOD)],
        [("slope", FED, BAD[120:130])],
    ],
    ids=lambda calls: "-".join(call[0] for call in calls),
)
def test_errors_and_effects_are_those_of_the_cpu(libraries, calls):
    (expected_errors, expected), (errors, state) = (observe(each, calls) for each in libraries)
    assert any(errors)
    assert errors == expected_errors
    assert state.keys() == expected.keys()
    for name, value in state.items():
        np.testing.assert_allclose(value, expected[name], rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    "call",
    [("train", GOOD), ("divide", GOOD), ("few", GOOD), ("pick", FED, GOOD)],
    ids=lambda call: call[0],
)
def test_a_check_that_passes_costs_no_wait(libraries, call):
    with harness.compiler.open_session(libraries[1]) as session:
        for _ in range(2):
            session.run(*call)
        with gpu.counting() as counts:
            session.run(*call)
    assert counts["synchronize"] == 1
