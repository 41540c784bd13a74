"""SelfAdjointEigV2, against NumPy and finite differences."""

import numpy as np
import pytest

from harness import CallError, Session, compile_program, entry, node, op, placeholder, program
from harness.native import output_of

VALUES = op("SelfAdjointEigV2", "a", compute_v=False)
# Squares do not depend on the signs of the eigenvectors.
LOSSES = {
    "values": op("Sum", op("Sin", VALUES)),
    "both": op("AddV2", op("Sum", op("Sin", "e")), op("Sum", op("Mul", op("Square", "v"), "w"))),
    "loop": op("iterate", "a"),
}
ROUND = [
    node(["e", "v"], "SelfAdjointEigV2", "a"),
    node("a", "AddV2", "a", op("Mul", op("Square", "v"), op("ExpandDims", op("Sin", "e"), 1))),
]
ITERATE = [{"for": "i", "in": op("range", 2), "do": ROUND}, {"return": [op("Sum", "a")]}]
HIGHEST_ORDERS = {"values": 3, "both": 3, "loop": 2}


def derivatives(name, loss):
    """Each order is the derivative of the one before, in the direction `w`."""
    yield {"name": f"{name} 0", "value": loss}
    for order in range(1, HIGHEST_ORDERS[name] + 1):
        slope = op("gradients", f"{name} {order - 1}", "a")
        yield node(f"{name} {order}", "Sum", op("Mul", slope, "w"))


@pytest.fixture(scope="module")
def library():
    graph = [
        placeholder("a", [None, None, None], "float64"),
        placeholder("w", [None, None, None], "float64"),
        placeholder("small", [2, 1, 3, 3]),
        node(["e", "v"], "SelfAdjointEigV2", "a"),
        node(["small e", "small v"], "SelfAdjointEigV2", "small"),
        node("trace slope", "gradients", "small e", "small"),
        {"name": "alone", "value": VALUES},
        *(step for name, loss in LOSSES.items() for step in derivatives(name, loss)),
    ]
    sized = [{"name": name, "shape": [2, 4, 4]} for name in ("a", "w")]
    entries = {
        "float64": entry(["a"], ["e", "v"]),
        "float32": entry(["small"], ["small e", "small v", "trace slope"]),
        "any size": entry(["a", "w"], ["both 0", "both 1"]),
        "alone": entry(["a"], ["alone"]),
        **{
            name: entry(sized, [f"{name} {order}" for order in range(highest + 1)])
            for name, highest in HIGHEST_ORDERS.items()
        },
    }
    functions = {"iterate": {"params": ["a"], "body": ITERATE}}
    return compile_program(program(graph, entries, functions=functions))


@pytest.fixture(scope="module")
def session(library):
    with Session(library) as opened:
        yield opened


def random(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize(("count", "size"), [(1, 1), (3, 2), (40, 7), (2, 64), (0, 3), (2, 0)])
def test_decomposes_the_lower_triangle(session, count, size):
    matrices = random(count, size, size)
    expected = np.linalg.eigvalsh(matrices, "L")
    lower = np.tril(matrices)
    unread = np.triu(np.full((size, size), np.nan), 1)
    values, vectors = session.run("float64", lower + unread)
    np.testing.assert_allclose(values, expected, atol=1e-12)
    np.testing.assert_allclose(*session.run("alone", matrices), expected, atol=1e-12)
    rebuilt = vectors * values[:, None] @ vectors.swapaxes(1, 2)
    np.testing.assert_allclose(np.tril(rebuilt), lower, atol=1e-12)


def test_has_the_signs_of_tensorflow(session):
    _, vectors = session.run("float64", [[[2, 1], [1, 3]]])
    np.testing.assert_allclose(vectors, [[[-0.85065081, -0.52573111], [0.52573111, -0.85065081]]])


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_float32_at_any_scale(session, scale):
    matrices = np.float32(random(2, 1, 3, 3) * scale)
    values, vectors, _ = session.run("float32", matrices)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrices), atol=2e-6 * scale)
    np.testing.assert_allclose(vectors @ vectors.swapaxes(2, 3) - np.eye(3), 0, atol=2e-6)


def test_equal_eigenvalues_have_a_finite_gradient(session):
    identities = np.tile(np.eye(3, dtype=np.float32), (2, 1, 1, 1))
    np.testing.assert_array_equal(session.run("float32", identities)[2], identities)


@pytest.mark.parametrize("name", [*LOSSES, "any size"])
def test_each_derivative_matches_finite_differences(session, name):
    matrices, direction = random(2, 2, 4, 4)
    step = 1e-6
    above = np.array(session.run(name, matrices + step * direction, direction))
    below = np.array(session.run(name, matrices - step * direction, direction))
    exact = session.run(name, matrices, direction)
    np.testing.assert_allclose(exact[1:], ((above - below) / (2 * step))[:-1], rtol=1e-6)


@pytest.mark.parametrize(
    ("matrices", "text"),
    [(np.zeros((1, 2, 3)), "square, but is 2 by 3"), (np.full((1, 2, 2), np.nan), "NaN")],
)
def test_refuses_what_it_cannot_decompose(session, matrices, text):
    with pytest.raises(CallError) as failure:
        session.run("float64", matrices)
    assert failure.value.status == "InvalidArgument"
    assert text in failure.value.message
    assert "model.json:5" in failure.value.message


def test_gives_the_same_bits_at_any_thread_count(library):
    matrices = random(50, 9, 9)
    with Session(library, threads=1) as one, Session(library, threads=3) as three:
        np.testing.assert_equal(one.run("float64", matrices), three.run("float64", matrices))


def test_eigen_is_only_in_the_libraries_that_use_it(library):
    plain = compile_program(program([placeholder("x", [])], {"run": entry(["x"], ["x"])}))
    assert "5Eigen" in output_of("nm", library)
    assert "5Eigen" not in output_of("nm", plain)
    assert "libstdc++" not in output_of("readelf", "--dynamic", library)
