"""Initial values, sharing, and the ops that update variables."""

import numpy as np
import pytest

from harness import (
    CallError,
    Session,
    compile_program,
    entry,
    load,
    node,
    op,
    placeholder,
    program,
)


@pytest.fixture(scope="module")
def chain_library():
    graph = [
        node("first", "variable", 1),
        node("plus_one", "AddV2", "first", 1),
        node("second", "variable", "plus_one"),
        node("third", "variable", op("Mul", "second", 10)),
        placeholder("start", [], "int32"),
        node("given", "variable", "start", collections=["local"]),
        node("from_given", "variable", "given", collections=["local"]),
        node("all", "initialize"),
        node("only_third", "initialize", "third"),
        node("backwards", "initialize", "second", "first"),
        node("locals", "initialize", collection="local"),
        node("only_from_given", "initialize", "from_given"),
    ]
    entries = {
        "init": entry(targets=["all"]),
        "third": entry([], ["third"], ["only_third"]),
        "backwards": entry([], ["plus_one", "second"], ["backwards"]),
        "locals": entry(["start"], ["from_given"], ["locals"]),
        "from_given": entry([], ["from_given"], ["only_from_given"]),
    }
    return compile_program(program(graph, entries))


@pytest.fixture
def chain(chain_library):
    with Session(chain_library) as session:
        yield session


def test_an_initial_value_initializes_the_variables_that_it_uses(chain):
    assert chain.run("third") == [20]
    assert chain.get_variable("first") == 1


def test_a_variable_that_has_a_value_keeps_it_and_asks_for_no_other(chain):
    chain.set_variable("second", 5)
    assert chain.run("third") == [50]
    assert "first" in chain.report()["uninitialized"]


def test_an_initial_value_sees_what_the_same_initialize_has_set(chain):
    chain.set_variable("first", 7)
    assert chain.run("backwards") == [8, 2]


def test_initialize_takes_one_collection(chain):
    chain.run("init")
    assert chain.report()["uninitialized"] == ["given", "from_given"]
    assert chain.run("locals", 4) == [4]


def test_a_variable_that_needs_a_missing_feed_must_have_its_value(chain):
    with pytest.raises(CallError, match="given") as failure:
        chain.run("from_given")
    assert failure.value.status == "FailedPrecondition"
    chain.set_variable("given", 6)
    assert chain.run("from_given") == [6]


def test_a_function_sizes_its_variable_by_a_tensor_that_init_does_not_have():
    body = [
        node("start", "Fill", [op("dim", "v", -1), 1], "gain"),
        node("w", "variable", "start"),
        {"return": [op("MatMul", "v", "w")]},
    ]
    graph = [
        placeholder("x", [None, 3]),
        node("y", "layer", "x", op("Const", value=2.0)),
        node("z", "layer", "x", 5.0) | {"scope": "y", "reuse": True},
    ]
    functions = {"layer": {"params": ["v", "gain"], "body": body}}
    with load(program(graph, {"run": entry(["x"], ["z"])}, functions=functions)) as session:
        assert session.get_variable("y/w").tolist() == [[2], [2], [2]]
        assert session.run("run", [[1, 2, 3]])[0].tolist() == [[12]]


def test_a_random_initial_value_is_drawn_once_for_all_its_users():
    graph = [
        node("noise", "RandomUniform", [4], dtype="float32"),
        node("a", "variable", "noise"),
        node("b", "variable", "noise"),
        node("all", "initialize"),
    ]
    with load(program(graph, {"init": entry([], ["noise", "a", "b"], ["all"])})) as session:
        noise, a, b = session.run("init")
    assert len(set(noise)) == 4
    assert noise.tolist() == a.tolist() == b.tolist()


def test_one_entry_gives_a_variable_its_rank_and_another_trains_it():
    graph = [
        node("x", "Placeholder", dtype="float32"),
        node("start", "Placeholder", dtype="float32"),
        node("w", "variable", "start"),
        node("all", "initialize"),
        node("loss", "Sum", op("Mul", "w", "x")),
        node("step", "minimize", "loss", 1, optimizer="momentum", momentum=0.5),
    ]
    entries = {
        "init": entry([{"name": "start", "shape": [2]}], [], ["all"]),
        "train": entry([{"name": "x", "shape": [2]}], ["w"], ["step"]),
    }
    with load(program(graph, entries)) as session:
        for _ in range(2):
            session.run("init", [0, 0])
            assert session.run("train", [1, 2])[0].tolist() == [-1, -2]


START = [[8.0, 4.0], [2.0, 6.0], [1.0, 1.0]]
UPDATES = [[2.0, 8.0], [4.0, 1.0], [1.0, 2.0]]
# With the indices [0, 1, 0].
SCATTERED = {
    "Update": [[1, 2], [4, 1], [1, 1]],
    "Add": [[11, 14], [6, 7], [1, 1]],
    "Sub": [[5, -6], [-2, 5], [1, 1]],
    "Mul": [[16, 64], [8, 6], [1, 1]],
    "Div": [[4, 0.25], [0.5, 6], [1, 1]],
    "Min": [[1, 2], [2, 1], [1, 1]],
    "Max": [[8, 8], [4, 6], [1, 1]],
}


@pytest.fixture(scope="module")
def updates():
    graph = [
        node("w", "variable", START),
        placeholder("rows", [None], "int64"),
        *(node(kind, f"ResourceScatter{kind}", "w", "rows", UPDATES) for kind in SCATTERED),
        node("scalar", "ScatterAdd", "w", "rows", 1),
        placeholder("value", [None, 2]),
        node("set", "AssignVariableOp", "w", "value"),
        node("lowered", "AssignSub", "w", "value"),
    ]
    entries = {kind: entry(["rows"], ["w"], [kind]) for kind in SCATTERED} | {
        "scalar": entry(["rows"], ["scalar"]),
        "assign": entry(["value"], ["lowered"], ["set"]),
    }
    with load(program(graph, entries)) as session:
        yield session


@pytest.mark.parametrize("kind", SCATTERED)
def test_scatter(updates, kind):
    updates.run("init")
    assert updates.run(kind, [0, 1, 0])[0].tolist() == SCATTERED[kind]


def test_a_scalar_updates_whole_rows(updates):
    updates.run("init")
    assert updates.run("scalar", [2, 2])[0].tolist() == [*START[:2], [3, 3]]
    assert updates.run("scalar", np.zeros(0, "int64"))[0].tolist() == [*START[:2], [3, 3]]


@pytest.mark.parametrize("index", [3, -1])
def test_a_scatter_with_one_bad_index_changes_nothing(updates, index):
    updates.run("init")
    with pytest.raises(CallError, match=f"index {index} "):
        updates.run("Add", [0, index, 1])
    assert updates.get_variable("w").tolist() == START


def test_an_assigned_value_has_its_run_time_size_checked(updates):
    assert not updates.run("assign", UPDATES)[0].any()
    with pytest.raises(CallError, match=r"\[3, 2\], but has \[2, 2\]"):
        updates.run("assign", UPDATES[:2])
