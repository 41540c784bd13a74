"""What runs where, told by the launches, copies and synchronizations of a warm call."""

import numpy as np
import pytest

from harness import entry, gpu, node, op, placeholder, program, run_ingot, write_program

ON_CPU = {"device": "/cpu:0"}
X = np.random.default_rng(0).uniform(0.5, 1.5, (70, 33)).astype(np.float32)


HALVE = {
    "params": ["x", "n"],
    "body": [
        node("total", "Sum", "x"),
        {
            "for": "i",
            "in": op("range", "n"),
            "do": [
                node("x", "Mul", "x", 0.5),
                node("total", "AddV2", "total", op("Sum", "x")),
            ],
        },
        {"return": ["x", "total"]},
    ],
}
SHRINK = {
    "params": ["x"],
    "body": [
        {"while": op("Greater", op("Max", "x"), 0.1), "do": [node("x", "Mul", "x", 0.5)]},
        {"return": ["x"]},
    ],
}
COUNT = {
    "params": ["n"],
    "body": [
        {"name": "total", "value": 0},
        {"for": "i", "in": op("range", "n"), "do": [node("total", "AddV2", "total", "i")]},
        {"return": ["total"]},
    ],
}
GRAPH = [
    placeholder("x", [None, 33]),
    placeholder("n", [], "int32"),
    placeholder("shape", [2], "int32"),
    placeholder("square", [3, 3]),
    node("exp", "Exp", "x"),
    node("softmax", "Softmax", "x"),
    node("normal", "layer_norm", "x"),
    node("unit", "RealDiv", "x", op("Sqrt", op("Sum", op("Square", "x")))),
    node("reshaped", "Reshape", op("Neg", "x"), op("ReverseV2", "shape", [0])),
    node("on_cpu", "Exp", "x") | ON_CPU,
    node("mixed", "Neg", op("Sqrt", op("Square", "x")) | ON_CPU),
    node("factor", "Mul", op("Cholesky", op("MatMul", "square", "square", transpose_b=True)), 2),
    node(["halved", "total"], "halve", "x", "n"),
    node("shrunk", "shrink", "x"),
    node("counted", "count", "n"),
]
ENTRIES = {
    name: entry(["x"], [name])
    for name in ["exp", "softmax", "normal", "unit", "on_cpu", "mixed", "shrunk"]
} | {
    "reshaped": entry(["x", "shape"], ["reshaped"]),
    "factor": entry(["square"], ["factor"]),
    "halved": entry(["x", "n"], ["halved", "total"]),
    "counted": entry(["n"], ["counted"]),
}
PROGRAM = program(GRAPH, ENTRIES, functions={"halve": HALVE, "shrink": SHRINK, "count": COUNT})


@pytest.fixture(scope="module")
def session():
    with gpu.load(PROGRAM) as session:
        yield session


def run_warm(session, name, *feeds):
    for _ in range(2):
        session.run(name, *feeds)
    with gpu.counting() as counts:
        fetches = session.run(name, *feeds)
    assert counts["allocate"] == 0
    return fetches, counts


def test_a_feed_and_a_fetch_each_cross_once(session):
    (y,), counts = run_warm(session, "exp", X)
    np.testing.assert_allclose(y, np.exp(X), rtol=1e-6)
    assert (counts["launch"], counts["synchronize"]) == (1, 1)
    assert counts["bytes_to_device"] == counts["bytes_to_host"] == X.nbytes


def test_softmax_is_one_launch(session):
    (y,), counts = run_warm(session, "softmax", X)
    np.testing.assert_allclose(y, np.exp(X) / np.exp(X).sum(1, keepdims=True), rtol=1e-5)
    assert counts["launch"] == 1


def test_layer_normalization_is_one_launch(session):
    (y,), counts = run_warm(session, "normal", X)
    expected = (X - X.mean(1, keepdims=True)) / np.sqrt(X.var(1, keepdims=True) + 1e-3)
    np.testing.assert_allclose(y, expected, atol=1e-5)
    assert counts["launch"] == 1


def test_a_scalar_from_the_gpu_stays_there(session):
    (y,), counts = run_warm(session, "unit", X)
    np.testing.assert_allclose(y, X / np.linalg.norm(X), rtol=1e-5)
    assert (counts["copy_to_host"], counts["synchronize"]) == (1, 1)


def test_shape_arithmetic_stays_on_the_host(session):
    (y,), counts = run_warm(session, "reshaped", X, [-1, 7])
    np.testing.assert_array_equal(y, -X.reshape(7, -1))
    assert (counts["launch"], counts["copy_to_device"], counts["synchronize"]) == (1, 1, 1)


def test_a_loop_of_scalars_launches_nothing(session):
    (total,), counts = run_warm(session, "counted", 1000)
    assert total == 499500
    assert counts["launch"] == counts["copy_to_device"] == counts["copy_to_host"] == 0


def test_a_counted_loop_does_not_wait_for_its_rounds(session):
    (y, total), counts = run_warm(session, "halved", X, 9)
    np.testing.assert_array_equal(y, X / 512)
    np.testing.assert_allclose(total, X.sum() * (2 - 1 / 512), rtol=1e-5)
    assert counts["launch"] >= 9
    assert (counts["copy_to_host"], counts["synchronize"]) == (2, 1)


def test_a_condition_from_the_gpu_is_all_that_a_round_fetches(session):
    (y,), counts = run_warm(session, "shrunk", X)
    np.testing.assert_array_equal(y, X / 16)
    assert counts["bytes_to_host"] == X.nbytes + 5


def test_work_that_is_placed_on_the_cpu_runs_there(session):
    (y,), counts = run_warm(session, "on_cpu", X)
    np.testing.assert_allclose(y, np.exp(X), rtol=1e-6)
    assert counts["launch"] == counts["copy_to_device"] == 0


def test_transfers_surround_an_op_on_the_cpu(session):
    (y,), _ = run_warm(session, "mixed", X)
    np.testing.assert_allclose(y, -X, rtol=1e-6)


def test_a_routine_runs_on_the_host_between_transfers(session):
    square = np.tril(X[:3, :3])
    (y,), counts = run_warm(session, "factor", square)
    np.testing.assert_allclose(y, 2 * square, atol=1e-4)
    assert (counts["launch"], counts["copy_to_device"], counts["copy_to_host"]) == (2, 2, 2)


def test_the_plan_shows_each_transfer(tmp_path):
    source = write_program(tmp_path / "p.json", program(GRAPH[:12], {"f": ENTRIES["factor"]}))
    plan = run_ingot("compile", source, "--target", "cuda", "--emit", "plan").stdout
    steps = ["receive", "kernel", "download", "wait", "call", "upload", "kernel", "deliver"]
    for step in steps:
        plan = plan[plan.index(f"plan.{step}") + 1 :]
    assert "load" not in plan
