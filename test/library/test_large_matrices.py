"""Solves and eigenproblems of sizes that fill vectors and leave remainders, against NumPy."""

import numpy as np
import pytest

from harness import entry, load, node, placeholder, program

TOLERANCES = {"float32": 2e-5, "float64": 1e-13}


@pytest.fixture(scope="module", params=TOLERANCES)
def compiled(request):
    dtype = request.param
    graph = [
        placeholder("a", [None, None, None], dtype),
        placeholder("b", [None, None, None], dtype),
        node("general", "MatrixSolve", "a", "b"),
        node("lower", "MatrixTriangularSolve", "a", "b", lower=True),
        node("upper", "MatrixTriangularSolve", "a", "b", lower=False),
        node(["values", "vectors"], "SelfAdjointEigV2", "a"),
    ]
    entries = {
        "solve": entry(["a", "b"], ["general", "lower", "upper"]),
        "eigen": entry(["a"], ["values", "vectors"]),
    }
    with load(program(graph, entries)) as session:
        yield session, dtype


@pytest.mark.parametrize("count, size, columns", [(3, 1, 1), (40, 5, 17), (2, 43, 37), (1, 96, 8)])
def test_solves(compiled, count, size, columns):
    session, dtype = compiled
    random = np.random.default_rng(0)
    a = (random.normal(0, 1 / size, (count, size, size)) + 2 * np.eye(size)).astype(dtype)
    b = random.normal(size=(count, size, columns)).astype(dtype)
    tolerance = TOLERANCES[dtype]
    for got, matrix in zip(session.run("solve", a, b), [a, np.tril(a), np.triu(a)], strict=True):
        np.testing.assert_allclose(got, np.linalg.solve(matrix, b), tolerance, tolerance)

    # Now every step has to exchange rows.
    rolled = np.roll(a, 1, axis=1)
    got = session.run("solve", rolled, b)[0]
    np.testing.assert_allclose(got, np.linalg.solve(rolled, b), tolerance, tolerance)


@pytest.mark.parametrize("size", [2, 19, 64])
def test_eigenproblems(compiled, size):
    session, dtype = compiled
    dense = np.tril(np.random.default_rng(0).normal(0, size**-0.5, (size, size)))
    tridiagonal = np.triu(dense, -1)
    graded = tridiagonal * np.logspace(0, -30, size)
    lower = np.array([dense, tridiagonal, graded, 0 * dense, np.eye(size)], dtype)
    symmetric = lower + np.tril(lower, -1).transpose(0, 2, 1)

    values, vectors = session.run("eigen", lower)
    tolerance = TOLERANCES[dtype]
    np.testing.assert_allclose(values, np.linalg.eigvalsh(symmetric), atol=tolerance)
    np.testing.assert_allclose(symmetric @ vectors, vectors * values[:, None], atol=tolerance)
    products = vectors.transpose(0, 2, 1) @ vectors
    np.testing.assert_allclose(products - np.eye(size), 0, atol=tolerance)
