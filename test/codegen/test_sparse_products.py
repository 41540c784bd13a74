"""Matrix products that leave out a rectifier's or dropout's zeros, against plain NumPy."""

import itertools

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program

# Which factors are rectified, which are transposed, and the type.
FORMS = [
    ("a", "", "float32"),
    ("a", "b", "float32"),
    ("b", "a", "float32"),
    ("ab", "ab", "float64"),
]


def describe(name, form, sizes):
    rectified, transposed, dtype = form
    m, k, n = sizes
    statements, factors = [placeholder(f"c{name}", [m, n], dtype)], []
    for letter, shape in [("a", [m, k]), ("b", [k, n])]:
        feed = f"{letter}{name}"
        statements.append(placeholder(feed, shape[::-1] if letter in transposed else shape, dtype))
        factors.append(op("Relu", feed) if letter in rectified else feed)
    flips = {f"transpose_{letter}": letter in transposed for letter in "ab"}
    statements.append(node(f"y{name}", "AddV2", op("MatMul", *factors, **flips), f"c{name}"))
    return statements, entry([f"a{name}", f"b{name}", f"c{name}"], [f"y{name}"])


def compile_forms(sizes, *flags):
    described = {str(i): describe(i, form, sizes) for i, form in enumerate(FORMS)}
    graph = [statement for statements, _ in described.values() for statement in statements]
    return load(program(graph, {name: own for name, (_, own) in described.items()}), *flags)


def draw(random, shape, share):
    """Small integers, whose sums are exact in any order. That share of them is positive."""
    return random.integers(1, 5, shape) * np.where(random.random(shape) < share, 1.0, -1.0)


def check(session, a, b):
    c = np.arange(len(a) * b.shape[1]).reshape(len(a), b.shape[1]) % 1000
    for i, (rectified, transposed, dtype) in enumerate(FORMS):
        factors = {"a": a, "b": b}
        feeds = [x.T if letter in transposed else x for letter, x in factors.items()]
        left, right = (
            np.maximum(x, 0) if letter in rectified else x for letter, x in factors.items()
        )
        (got,) = session.run(str(i), *(np.ascontiguousarray(x, dtype) for x in [*feeds, c]))
        with np.errstate(invalid="ignore"):
            want = (left @ right + c).astype(dtype)
        np.testing.assert_array_equal(got, want, str(FORMS[i]), strict=True)


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
def test_any_share_of_zeros(cpu):
    m, k, n = 261, 203, 331
    random = np.random.default_rng(0)
    with compile_forms((m, k, n), "--cpu", cpu) as session:
        for shares in [(0, 0), (0.1, 0.3), (0.3, 0.1), (1, 1)]:
            check(session, draw(random, (m, k), shares[0]), draw(random, (k, n), shares[1]))


@pytest.fixture(scope="module")
def session():
    with compile_forms((None, None, 1100)) as session:
        yield session


def test_sizes_known_at_run_time(session):
    random = np.random.default_rng(1)
    for m, k in itertools.product([0, 1, 37, 515], [0, 1, 37, 64, 128, 600]):
        check(session, draw(random, (m, k), 0.1), draw(random, (k, 1100), 0.15))


def test_zero_times_infinity_is_nan(session):
    random = np.random.default_rng(2)
    a, b = draw(random, (70, 130), 0.1), draw(random, (130, 1100), 0.1)
    a[3, 129], a[69, 5], b[64, 1099], b[0, 17] = np.inf, np.nan, np.inf, np.nan
    check(session, a, b)
