"""Writes Coefficients.h, the polynomials of the elementary functions. It needs mpmath.

    python3 make_coefficients.py > Coefficients.h && clang-format -i Coefficients.h

Each is the shortest least-squares fit at Chebyshev nodes that costs its function less than an ulp.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import mpmath as mp

mp.mp.dps = 80
Real = Any
NODES = 64


@dataclass(frozen=True)
class Fit:
    """`function` of v between `low` and `high`, whose error `weight` turns into a relative one."""

    name: str
    meaning: str
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    low: float
    high: float


def solve(fit: Fit, tolerance: float) -> list[Real]:
    angles = [mp.pi * (node + 0.5) / NODES for node in range(NODES)]
    places = [fit.low + (fit.high - fit.low) * (1 + mp.cos(angle)) / 2 for angle in angles]
    weights = [fit.weight(v) for v in places]
    wanted = [weight * fit.function(v) for v, weight in zip(places, weights, strict=True)]
    # Each power is made orthogonal to those before it, and takes its share of the error.
    errors, coefficients = mp.matrix(wanted), mp.zeros(NODES, 1)
    bases: list[tuple[mp.matrix, mp.matrix]] = []
    for degree in count():
        values = mp.matrix([w * v**degree for v, w in zip(places, weights, strict=True)])
        powers = mp.matrix(mp.unitvector(NODES, degree + 1))
        for other_values, other_powers in bases:
            overlap = mp.fdot(values, other_values)
            values, powers = values - overlap * other_values, powers - overlap * other_powers
        length = mp.norm(values)
        values, powers = values / length, powers / length
        bases.append((values, powers))
        share = mp.fdot(errors, values)
        errors, coefficients = errors - share * values, coefficients + share * powers
        if mp.norm(errors, mp.inf) < tolerance:
            break
    return list(coefficients)[: len(bases)]


def in_square(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    """`function` of x, as one of v = x^2."""
    return lambda v: function(mp.sqrt(v))


def odd_fit(name: str, function: Callable[[Real], Real], end: float) -> Fit:
    rest = in_square(lambda x: (function(x) - x) / x**3)
    weight = in_square(lambda x: x**3 / function(x))
    return Fit(f"{name}Fit", f"({name}(x) - x) / x^3, in x^2", rest, weight, 0, end**2)


def erf_slope(x: Real) -> Real:
    return mp.erf(x) / mp.sqrt(1 - mp.erf(x) ** 2) / x


def list_fits(erf_end: int) -> list[Fit]:
    return [
        Fit(
            "expFit",
            "(exp(x) - 1 - x) / x^2",
            lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: x**2 / mp.expm1(x),
            -0.3468,
            0.3468,
        ),
        odd_fit("atanh", mp.atanh, 0.1716),
        odd_fit("atan", mp.atan, 1),
        odd_fit("sin", mp.sin, 0.8),
        Fit(
            "cosFit",
            "(cos(x) - 1) / x^2, in x^2",
            in_square(lambda x: (mp.cos(x) - 1) / x**2),
            in_square(lambda x: 4 * x**2 / mp.cos(x)),
            0,
            0.8**2,
        ),
        Fit(
            "erfFit",
            "g / x - 1, where erf(x) = g / sqrt(1 + g^2), in x^2",
            in_square(lambda x: erf_slope(x) - 1),
            in_square(lambda x: (1 - mp.erf(x) ** 2 + 8 * mp.erfc(erf_end)) / erf_slope(x)),
            0,
            erf_end**2,
        ),
    ]


def format_coefficients(fit: Fit, precision: int, digits: int) -> str:
    texts = [f"{float(value):.{digits}g}" for value in solve(fit, 2.0**-precision)]
    return f"{{{', '.join(texts)}}}"


def main() -> None:
    print("// Written by make_coefficients.py. Do not edit.\n#pragma once\n")
    print('#include "compiler/codegen/cpu/math/Real.h"\n\nnamespace ingot::vector_math {')
    for narrow, wide in zip(list_fits(erf_end=4), list_fits(erf_end=6), strict=True):
        both = f"{format_coefficients(narrow, 24, 9)}, {format_coefficients(wide, 53, 17)}"
        print(f"\n/// {narrow.meaning}\ninline constexpr Polynomial {narrow.name} = {{{both}}};")
    print("\n} // namespace ingot::vector_math")


if __name__ == "__main__":
    main()
