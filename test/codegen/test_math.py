"""The vector routines for elementary functions, against more precise ones."""

import math

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program

UNARY = {
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Tanh": np.tanh,
    "Erf": np.vectorize(math.erf, otypes=[np.longdouble]),
    "Sin": np.sin,
    "Cos": np.cos,
}
BINARY = {"Pow": np.power, "Atan2": np.arctan2}
MOST_ULP = 3
NOTABLE = [0, 1, 2, 3, 0.5, 2.5, 1e-30, 1e30, 2**24 + 2, np.inf, np.nan]
# Where results overflow, underflow or saturate, and where the routines change their ways.
EDGES = [0.3466, 2**-0.5, 1, 4, 6, 9, 20, 40, 87.3365, 88.7228, 708.396, 709.782, 2**17, 2**20]


@pytest.fixture(scope="module", params=["float32", "float64"])
def compiled(request):
    graph = [placeholder(name, ["n"], request.param) for name in "xy"]
    graph += [node(kind, kind, "x") for kind in UNARY]
    graph += [node(kind, kind, "x", "y") for kind in BINARY]
    graph.append(node("Decay", "Exp", op("Neg", op("Abs", "x"))))
    entries = {kind: entry(["x"], [kind]) for kind in [*UNARY, "Decay"]}
    entries |= {kind: entry(["x", "y"], [kind]) for kind in BINARY}
    with load(program(graph, entries)) as session:
        yield session, np.dtype(request.param)


def make_inputs(dtype):
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    sizes = [
        NOTABLE,
        [limits.max, limits.tiny],
        2 ** random.uniform(limits.minexp, limits.maxexp - 1, 4000),
        2 ** random.uniform(-12, 22, 8000),
        random.uniform(0, 7, 8000),
        np.outer(EDGES, 1 + np.linspace(-1e-3, 1e-3, 101)).ravel(),
        np.concatenate([np.arange(100), random.integers(600000, size=2000)]) * (np.pi / 2),
    ]
    sizes = np.concatenate(sizes).astype(dtype)
    return random.permutation(np.concatenate([sizes, -sizes]))


def check(got, exact, inputs):
    limits = np.finfo(got.dtype)
    want = exact.astype(got.dtype)
    allowed = np.where(abs(want) < limits.tiny, limits.tiny, MOST_ULP * np.spacing(abs(want)))
    is_right = (got == want) | (abs(got - exact) <= allowed)
    is_right &= np.signbit(got) == np.signbit(want)
    is_right = np.where(np.isnan(want), np.isnan(got), is_right)
    assert is_right.all(), [array[~is_right][:5] for array in (*inputs, got, want)]


@pytest.mark.parametrize("kind", UNARY)
@np.errstate(all="ignore")
def test_functions_of_one_number(compiled, kind):
    session, dtype = compiled
    x = make_inputs(dtype)
    (got,) = session.run(kind, x)
    check(got, UNARY[kind](x.astype(np.longdouble)), [x])
    # A result depends neither on its lane nor on its neighbours.
    np.testing.assert_array_equal(session.run(kind, x[5:50])[0], got[5:50])


@np.errstate(all="ignore")
def test_exponentials_that_cannot_overflow(compiled):
    session, dtype = compiled
    x = make_inputs(dtype)
    check(session.run("Decay", x)[0], np.exp(-abs(x.astype(np.longdouble))), [x])


@pytest.mark.parametrize("kind", BINARY)
@np.errstate(all="ignore")
def test_functions_of_two_numbers(compiled, kind):
    session, dtype = compiled
    random = np.random.default_rng(1)
    notable = np.concatenate([NOTABLE, np.negative(NOTABLE)])
    pairs = [
        np.reshape(np.meshgrid(notable, notable), (2, -1)),
        random.uniform(-30, 30, (2, 20000)),
        [random.uniform(0.99, 1.01, 2000), random.uniform(-9000, 9000, 2000)],
        [random.uniform(-9, 9, 2000), random.integers(-40, 40, 2000)],
    ]
    x, y = np.concatenate(pairs, 1).astype(dtype)
    (got,) = session.run(kind, x, y)
    check(got, BINARY[kind](x.astype(np.longdouble), y), [x, y])


def test_exact_results_are_exact(compiled):
    session, dtype = compiled
    zero, one = np.zeros(1, dtype), np.ones(1, dtype)
    for kind, x in ("Exp", zero), ("Cos", zero), ("Tanh", 30 * one), ("Erf", 30 * one):
        assert session.run(kind, x)[0] == 1
    assert session.run("Log", one)[0] == 0
    bases, exponents = np.reshape(np.meshgrid(range(-15, 16), range(7)), (2, -1))
    (powers,) = session.run("Pow", bases.astype(dtype), exponents.astype(dtype))
    np.testing.assert_array_equal(powers, bases**exponents)
