"""Turns a table of cases into one compiled program, and a test for each of its rows.

A case's NumPy inputs are fed, once with known and once with run-time sizes. Its other inputs are
written into the program.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from numpy.typing import DTypeLike, NDArray

from harness import CallError, Session, entry, load, node, placeholder, program

Array = NDArray[Any]
TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}


@dataclass
class Fails:
    """A call that must end with this text in its error."""

    text: str
    status: str = "InvalidArgument"


@dataclass
class Sized:
    """A feed whose shape is always known, such as the vector that gives a result its rank."""

    array: Array


class Case:
    """`expected` is an array, a tuple with one for each result, or `Fails`."""

    def __init__(self, kind: str, inputs: Sequence[Any], expected: Any, /, **attrs: Any) -> None:
        self.kind = kind
        self.inputs = inputs
        self.expected = expected if isinstance(expected, tuple | Fails) else (expected,)
        self.attrs = attrs

    def feeds(self) -> list[Array]:
        values = [value.array if isinstance(value, Sized) else value for value in self.inputs]
        return [np.asarray(value) for value in values if _is_array(value)]

    def variants(self) -> list[str]:
        """A failure that known sizes make certain would be a compile error."""
        if not any(_is_array(value) and value.ndim for value in self.inputs):
            return ["static"]
        return ["dynamic"] if isinstance(self.expected, Fails) else ["static", "dynamic"]


class Generator:
    """Seeded inputs."""

    def __init__(self, seed: int) -> None:
        self.source = np.random.default_rng(seed)

    def shape(self, rank: int) -> tuple[int, ...]:
        return tuple(int(size) for size in self.source.integers(2, 7, rank))

    def floats(self, *shape: int, dtype: DTypeLike = "float32") -> Array:
        return np.asarray(self.source.normal(size=shape), dtype)

    def integers(self, low: int, high: int, *shape: int, dtype: DTypeLike = "int32") -> Array:
        return np.asarray(self.source.integers(low, high, shape), dtype)

    def bools(self, *shape: int) -> Array:
        return self.integers(0, 2, *shape, dtype="bool")


def i32(value: Any) -> Array:
    return np.asarray(value, "int32")


def i64(value: Any) -> Array:
    return np.asarray(value, "int64")


def f32(value: Any) -> Array:
    return np.asarray(value, "float32")


def assert_matches(actual: Array, expected: Any) -> None:
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if tolerance := TOLERANCES.get(actual.dtype.name):
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


def make_test(cases: Sequence[Case]) -> Callable[[str], None]:
    rows = {
        f"{number}-{case.kind}-{variant}": case
        for number, case in enumerate(cases)
        for variant in case.variants()
    }

    @functools.cache
    def compile_once() -> Session | Exception:
        try:
            return load(make_program(rows))
        except Exception as error:
            return error

    def test(name: str) -> None:
        session = compile_once()
        if isinstance(session, Exception):
            raise session
        check_case(session, name, rows[name])

    return pytest.mark.parametrize("name", rows)(test)


def make_program(rows: dict[str, Case]) -> dict[str, Any]:
    graph = []
    entries = {}
    for name, case in rows.items():
        inputs = []
        feeds = []
        for position, value in enumerate(case.inputs):
            if _is_array(value) or isinstance(value, Sized):
                feeds.append(f"{name}/{position}")
                graph.append(_declare(feeds[-1], value, name.endswith("dynamic")))
            inputs.append(feeds[-1] if _is_array(value) or isinstance(value, Sized) else value)
        graph.append(node(name, case.kind, *inputs, **case.attrs))
        count = 1 if isinstance(case.expected, Fails) else len(case.expected)
        entries[name] = entry(feeds, [f"{name}:{output}" for output in range(count)])
    return program(graph, entries)


def check_case(session: Session, name: str, case: Case) -> None:
    if isinstance(case.expected, Fails):
        with pytest.raises(CallError) as failure:
            session.run(name, *case.feeds())
        assert failure.value.status == case.expected.status
        assert case.expected.text in failure.value.message
        return
    for actual, expected in zip(session.run(name, *case.feeds()), case.expected, strict=True):
        assert_matches(actual, expected)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic)


def _declare(name: str, value: Array | Sized, is_dynamic: bool) -> dict[str, Any]:
    if isinstance(value, Sized):
        return placeholder(name, value.array.shape, value.array.dtype.name)
    return placeholder(name, [None] * value.ndim if is_dynamic else value.shape, value.dtype.name)
