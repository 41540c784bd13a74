"""One small library that the driver's tests share, and a folder for each to work in."""

from pathlib import Path

import pytest

from harness import compile_program, entry, node, op, placeholder, program

ECHOED: dict[str, tuple[list[int | None], str]] = {
    "matrix": ([None, 2], "float32"),
    "labels": ([None], "uint8"),
    "scalar": ([], "float64"),
    "big": ([], "int64"),
    "flags": ([None], "bool"),
    "brain": ([None], "bfloat16"),
    'odd/"name"=é': ([], "int32"),
}


@pytest.fixture(scope="session")
def library(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Each name in ECHOED is also an entry, which fetches what it is fed."""
    numbers = op("RangeDataset", 0, 3, 1)
    graph = [
        placeholder("divisor", [], "int32"),
        node("quotient", "FloorDiv", 6, "divisor"),
        node("total", "variable", shape=[], dtype="int32"),
        node("counted", "assign_add", "total", 1),
        node("numbers", "iterator", numbers),
        node("number", "IteratorGetNext", "numbers"),
        *(placeholder(name, shape, dtype) for name, (shape, dtype) in ECHOED.items()),
        node("product", "MatMul", "matrix", "matrix", transpose_b=True),
    ]
    entries = {
        "run": entry(fetches=["total"]),
        "count": entry(fetches=["counted"]),
        "divide": entry(["divisor"], ["quotient"]),
        "next": entry(fetches=["number"]),
        "multiply": entry(["matrix"], ["product"]),
        **{name: entry([name], [name]) for name in ECHOED},
    }
    return compile_program(program(graph, entries), folder=tmp_path_factory.mktemp("library"))


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
