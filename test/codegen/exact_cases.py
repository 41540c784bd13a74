"""What the tests of kernels share: inputs whose results are exact, and a plain convolution."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from harness import entry, load, program
from harness.abi import Array
from harness.programs import Json

Case = tuple[list[Json], dict[str, Array], dict[str, Array]]


def whole_numbers(random: Generator, shape: Sequence[int], dtype: str = "float32") -> Array:
    """Small integers, whose sums are exact in any order."""
    return random.integers(-4, 5, shape).astype(dtype)


def hide(random: Generator, shape: Sequence[int], share: float) -> list[int | None]:
    """`shape` with that share of its sizes left to run time."""
    return [None if random.random() < share else int(size) for size in shape]


def run_cases(cases: Sequence[Case], *flags: str) -> None:
    """Each case is (statements, {feed: array}, {fetch: expected}); all go into one library."""
    graph = [statement for statements, _, _ in cases for statement in statements]
    entries = {str(i): entry([*feeds], [*fetches]) for i, (_, feeds, fetches) in enumerate(cases)}
    with load(program(graph, entries), *flags) as session:
        for i, (statements, feeds, fetches) in enumerate(cases):
            for got, (name, want) in zip(
                session.run(str(i), *feeds.values()), fetches.items(), strict=True
            ):
                np.testing.assert_array_equal(got, want, f"{name} of {statements}", strict=True)


def convolve(
    x: Array,
    w: Array,
    dy_of: Callable[[Sequence[int]], Array],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: str,
) -> tuple[Array, Array, Array, Array]:
    """The result, a cotangent for it, and both gradients; one filter position at a time."""
    spans = [(size - 1) * d + 1 for size, d in zip(w.shape[:2], dilations, strict=True)]
    pads = [(0, 0), (0, 0)]
    if padding == "SAME":
        totals = [
            max((-(-size // s) - 1) * s + span - size, 0)
            for size, s, span in zip(x.shape[1:3], strides, spans, strict=True)
        ]
        pads = [(total // 2, total - total // 2) for total in totals]
    padded = np.pad(x, [(0, 0), *pads, (0, 0)])
    counts = [
        (size - span) // s + 1
        for size, span, s in zip(padded.shape[1:3], spans, strides, strict=True)
    ]
    y = np.zeros((len(x), *counts, w.shape[3]), x.dtype)
    dy, dx, dw = dy_of(y.shape), np.zeros_like(padded), np.zeros_like(w)
    for tap in np.ndindex(w.shape[:2]):
        rows, columns = (
            slice(t * d, t * d + (count - 1) * s + 1, s)
            for t, d, count, s in zip(tap, dilations, counts, strides, strict=True)
        )
        y += padded[:, rows, columns] @ w[tap]
        dx[:, rows, columns] += dy @ w[tap].T
        dw[tap] = np.tensordot(padded[:, rows, columns], dy, ([0, 1, 2], [0, 1, 2]))
    (top, _), (left, _) = pads
    return y, dy, dx[:, top : top + x.shape[1], left : left + x.shape[2]], dw
