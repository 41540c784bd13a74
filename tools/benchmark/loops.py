"""Loops against C, and their derivatives against the loops and against a tenth of the rounds."""

import ctypes
import subprocess
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from harness import Session, compile_program, entry, node, op, placeholder, program
from harness.abi import Array
from harness.programs import Json

from .tables import Table
from .timing import time_in_turns

RATE = 2.8
WIDTH = 64


def counted_loop(params: list[str], start: list[Json], *body: Json) -> Json:
    loop = {"for": "i", "in": op("range", "rounds"), "do": list(body)}
    return {"params": [*params, "rounds"], "body": [*start, loop, {"return": [op("Sum", "sum")]}]}


FUNCTIONS = {
    "scalar": counted_loop(
        ["p"],
        [{"name": "x", "value": 0.5}, {"name": "sum", "value": 0}],
        node("x", "Mul", op("Mul", "p", "x"), op("Sub", 1, "x")),
        node("sum", "AddV2", "sum", "x"),
    ),
    "vector": counted_loop(
        ["p"],
        [node("sum", "Fill", [1, WIDTH], 0.5)],
        node("sum", "Tanh", op("AddV2", op("MatMul", "sum", "p"), 0.5)),
    ),
    "indexing": counted_loop(
        ["p"],
        [{"name": "sum", "value": 0}],
        node("element", "index", "p", "i", at="?"),
        node("sum", "AddV2", op("Mul", "sum", 0.5), op("Square", "element")),
    ),
}


def compile_loop(name: str, parameter: Array) -> Path:
    shape = [None] if parameter.ndim == 1 else list(parameter.shape)
    graph = [
        placeholder("p", shape, parameter.dtype.name),
        placeholder("rounds", [], "int32"),
        node("value", name, "p", "rounds"),
        node("first", "gradients", "value", "p"),
        node("second", "gradients", "first", "p"),
    ]
    entries = {fetch: entry(["p", "rounds"], [fetch]) for fetch in ("value", "first", "second")}
    return compile_program(program(graph, entries, functions={name: FUNCTIONS[name]}))


def make_parameter(name: str, rounds: int) -> Array:
    random = np.random.default_rng(0)
    if name == "vector":
        return random.normal(0, 0.1, (WIDTH, WIDTH)).astype(np.float32)
    return random.random(rounds) if name == "indexing" else np.array(RATE)


def compare_with_c() -> None:
    rounds = 10**8
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "libloop.so")
        source = Path(__file__).with_name("scalar_loop.c")
        subprocess.run(["clang-22", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        iterate = ctypes.CDLL(str(library)).iterate
    iterate.argtypes, iterate.restype = [ctypes.c_double, ctypes.c_int32], ctypes.c_double
    with Session(compile_loop("scalar", np.array(RATE))) as session:
        np.testing.assert_allclose(session.run("value", RATE, rounds)[0], iterate(RATE, rounds))
        ours, theirs = time_in_turns(
            session.bind("value", RATE, rounds), partial(iterate, RATE, rounds)
        )
    print(f"10^8 scalar rounds: {ours:.3f} s, in C {theirs:.3f} s, ratio {ours / theirs:.2f}\n")


def add_derivatives(table: Table, name: str, rounds: int) -> None:
    library = compile_loop(name, make_parameter(name, rounds))
    for fetch in "first", "second":
        with Session(library) as short, Session(library) as long, Session(library) as forward:
            few, many = ((make_parameter(name, n), n) for n in (rounds, 10 * rounds))
            brief, lengthy, plain = time_in_turns(
                short.bind(fetch, *few), long.bind(fetch, *many), forward.bind("value", *many)
            )
            memory = long.report()["memory_bytes"] / short.report()["memory_bytes"]
        ratios = (f"{ratio:.1f}" for ratio in (lengthy / plain, lengthy / brief, memory))
        table.add(f"`{name}`", f"{10 * rounds:,}", fetch, *ratios)


def report(_: Namespace) -> Table:
    compare_with_c()
    ratios = "Time / forward", "Time / a tenth", "Memory / a tenth"
    table = Table("Loop", "Rounds", "Derivative", *ratios)
    for name, rounds in ("scalar", 10**6), ("vector", 10**4), ("indexing", 10**6):
        add_derivatives(table, name, rounds)
    return table
