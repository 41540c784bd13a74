"""Special functions against the integrals and series that define them, and their derivatives."""

import functools
import math
from statistics import NormalDist

import numpy as np
import pytest
from op_cases import Case, Fails, Sized, f32, make_test

from harness import entry, load, node, op, placeholder, program

NODES, WEIGHTS = np.polynomial.legendre.leggauss(20)
INF, NAN = np.inf, np.nan


def integral(function, low, high):
    """Gauss's rule on 200 panels."""
    half = (high - low) / 400
    middles = np.linspace(low + half, high - half, 200)[:, None]
    return (function(middles + half * NODES) * WEIGHTS).sum() * half


def scaled_i(n, x):
    return integral(lambda t: np.exp(x * np.cos(t) - abs(x)) * np.cos(n * t), 0, np.pi) / np.pi


def scaled_k(n, x):
    return integral(lambda t: np.exp(-2 * x * np.sinh(t / 2) ** 2) * np.cosh(n * t), 0, 12)


def bessel_j(n, x):
    return integral(lambda t: np.cos(n * t - x * np.sin(t)), 0, np.pi) / np.pi


def bessel_y(n, x):
    wave = integral(lambda t: np.sin(x * np.sin(t) - n * t), 0, np.pi)
    tail = integral(
        lambda t: (np.exp(n * t) + (-1) ** n / np.exp(n * t)) / np.exp(x * np.sinh(t)),
        0,
        math.asinh(60 / x),
    )
    return (wave - tail) / np.pi


def zeta(s, q):
    """A thousand terms, and the first of Euler and Maclaurin's for the rest."""
    end = q + 1000
    rest = end ** (1 - s) / (s - 1) + end**-s / 2 + s * end ** (-s - 1) / 12
    return math.fsum((q + k) ** -s for k in range(1000)) + rest


def digamma(x):
    end = x + 1000
    return math.log(end) - 0.5 / end - 1 / (12 * end**2) - math.fsum(1 / (x + np.arange(1000)))


def expint(x):
    return np.euler_gamma + math.log(x) + integral(lambda t: np.expm1(t) / t, 0, x)


def igamma(a, x):
    return integral(lambda t: 2 * t ** (2 * a - 1) * np.exp(-t * t), 0, x**0.5) / math.gamma(a)


POSITIVE = [0.0625, 0.375, 0.875, 1.25, 1.875, 2.5, 3.75, 4.875, 5.5, 7.75, 8.5, 13.25, 30.5]
REAL = [*POSITIVE, -0.25, -1.625, -9.125]
UNIT = [0.001, 0.125, 0.5, 0.625, 0.96875, 1 - 2**-20]
FUNCTIONS = {
    "Erfc": (math.erfc, REAL),
    "Erfinv": (lambda x: -NormalDist().inv_cdf((1 - x) / 2) / math.sqrt(2), [*UNIT, -0.75]),
    "Ndtri": (NormalDist().inv_cdf, [*UNIT, 1e-12, 1e-35]),
    "Dawsn": (lambda x: integral(lambda t: np.exp((t - x) * (t + x)), 0, x), REAL),
    "Lgamma": (math.lgamma, REAL),
    "Digamma": (digamma, REAL),
    "Expint": (expint, POSITIVE),
    "FresnelCos": (lambda x: integral(lambda t: np.cos(np.pi / 2 * t * t), 0, x), REAL),
    "FresnelSin": (lambda x: integral(lambda t: np.sin(np.pi / 2 * t * t), 0, x), REAL),
    "Spence": (lambda x: integral(lambda t: np.log(t) / (1 - t), 1, x), POSITIVE),
}
for n in (0, 1):
    FUNCTIONS |= {
        f"BesselI{n}": (lambda x, n=n: scaled_i(n, x) * math.exp(abs(x)), REAL),
        f"BesselI{n}e": (functools.partial(scaled_i, n), REAL),
        f"BesselJ{n}": (functools.partial(bessel_j, n), REAL),
        f"BesselK{n}": (lambda x, n=n: scaled_k(n, x) * math.exp(-x), POSITIVE),
        f"BesselK{n}e": (functools.partial(scaled_k, n), POSITIVE),
        f"BesselY{n}": (functools.partial(bessel_y, n), POSITIVE),
    }


def values():
    """Sixteen points are one vector, which compiles quickly."""
    for kind, (function, points) in FUNCTIONS.items():
        for dtype in ["float32", "float64"]:
            x = np.resize(np.array(points, dtype), 16)
            yield Case(kind, [Sized(x)], np.array([function(float(each)) for each in x], dtype))


def ends():
    for kind, x, expected in [
        ("Erfc", [INF, -INF, NAN, 30], [0, 2, NAN, 0]),
        ("Erfinv", [1, -1, 2, 0], [INF, -INF, NAN, 0]),
        ("Ndtri", [0, 1, -1, NAN], [-INF, INF, NAN, NAN]),
        ("Lgamma", [0, -3, INF, NAN], [INF, INF, INF, NAN]),
        ("Digamma", [-1, -3, INF, NAN], [NAN, NAN, INF, NAN]),
        ("Expint", [0, -1, INF, NAN], [-INF, NAN, NAN, NAN]),
        ("FresnelSin", [0, INF, -INF, NAN], [0, 0.5, -0.5, NAN]),
        ("Spence", [0, 1, -1, NAN], [np.pi**2 / 6, 0, NAN, NAN]),
        ("BesselK1", [0, -1, INF, NAN], [INF, INF, 0, NAN]),
    ]:
        yield Case(kind, [Sized(f32(x))], f32(expected))


def series():
    for dtype in ["float32", "float64"]:
        a, x = np.array([[2], [3]], dtype), np.array([0.5, 4, 9.25], dtype)

        def table(function, a=a, x=x):
            return np.vectorize(function)(a.astype(float), x.astype(float)).astype(a.dtype)

        yield Case("Zeta", [a, x - 7.125], table(lambda s, q: zeta(s, q - 7.125)))
        yield Case("Polygamma", [a - 1, x], table(lambda s, q: (-1) ** s * (s - 1) * zeta(s, q)))
        yield Case("Igamma", [a, x], table(igamma))
        yield Case("Igammac", [a, x], 1 - table(igamma))
        yield Case("Betainc", [2, 2, x / 10], 3 * (x / 10) ** 2 - 2 * (x / 10) ** 3)
    yield Case("Igamma", [f32([]), 1], f32([]))
    yield Case("Betainc", [f32([1]), 2, f32([0, 1])], Fails("[1] and [2] must be equal"))


test_value = make_test([*values()])
test_end_or_series = make_test([*ends(), *series()])


@pytest.mark.parametrize("dtype, end", [("float32", 9.1), ("float64", 26.5)])
def test_erfc_keeps_its_digits_until_it_underflows(dtype, end):
    graph = [placeholder("x", ["n"], dtype), node("y", "Erfc", "x")]
    x = np.concatenate([np.linspace(-6, end, 50001), np.geomspace(1e-30, 1, 2000)]).astype(dtype)
    with load(program(graph, {"erfc": entry(["x"], ["y"])})) as session:
        (got,) = session.run("erfc", x)
    want = np.vectorize(math.erfc)(x.astype(float))
    np.testing.assert_allclose(got, want, rtol=6 * np.finfo(dtype).eps)


# Each with how many derivatives are checked. The fits are compared above, so one of a kind serves.
DERIVED = {kind: (lambda x, kind=kind: op(kind, x), 2) for kind in FUNCTIONS if "0" not in kind}
DERIVED |= {
    "Lgamma": (lambda x: op("Lgamma", x), 4),
    "BesselJ0": (lambda x: op("BesselJ0", x), 3),
    "Zeta": (lambda x: op("Zeta", 2.5, x), 2),
    "Igammac": (lambda x: op("Igammac", 2.5, x), 2),
    "Igamma": (lambda a: op("Igamma", a, 1.5), 1),
    "Betainc": (lambda x: op("Betainc", 1, 2.5, x), 2),
}


@pytest.fixture(scope="module")
def derivatives():
    graph, entries = [placeholder("x", [], "float64")], {}
    for name, (build, count) in DERIVED.items():
        graph.append(build("x") | {"name": f"{name}/0"})
        graph += [node(f"{name}/{i + 1}", "gradients", f"{name}/{i}", "x") for i in range(count)]
        entries[name] = entry(["x"], [f"{name}/{i}" for i in range(count + 1)])
    return load(program(graph, entries))


@pytest.mark.parametrize("name", DERIVED)
def test_derivatives_match_differences(derivatives, name):
    behind, here, ahead = (np.array(derivatives.run(name, 0.7 + step)) for step in (-1e-6, 0, 1e-6))
    np.testing.assert_allclose(here[1:], (ahead - behind)[:-1] / 2e-6, rtol=1e-6)
