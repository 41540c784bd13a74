"""A folder with a program, the calls to make, and the answers that TensorFlow gave to them.

It has program.json, arrays.npz, and calls.json, which names the arrays of each call in order.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.abi import Array


@dataclass
class Call:
    entry: str
    inputs: list[Array]
    outputs: list[Array | None]
    rtol: float = 1e-4
    atol: float = 1e-5
    repeat: int = 1

    def is_answered_by(self, results: Sequence[Array]) -> bool:
        return len(results) == len(self.outputs) and all(
            wanted is None
            or (got.shape == wanted.shape and np.allclose(got, wanted, self.rtol, self.atol, True))
            for got, wanted in zip(results, self.outputs, strict=True)
        )


def read_calls(folder: Path) -> list[Call]:
    with np.load(folder / "arrays.npz") as arrays:
        return [
            Call(
                call["entry"],
                [arrays[name] for name in call.get("inputs", [])],
                [arrays[name] if name else None for name in call.get("outputs", [])],
                **{key: call[key] for key in ("rtol", "atol", "repeat") if key in call},
            )
            for call in json.loads((folder / "calls.json").read_text())["calls"]
        ]


def write_calls(folder: Path, calls: list[Call]) -> None:
    """calls.json comes last, so a case that has it is whole."""
    arrays: dict[str, Array] = {}

    def store(array: Array | None) -> str | None:
        if array is None:
            return None
        name = f"array{len(arrays)}"
        arrays[name] = array
        return name

    records = [
        vars(call)
        | {"inputs": list(map(store, call.inputs)), "outputs": list(map(store, call.outputs))}
        for call in calls
    ]
    np.savez(folder / "arrays.npz", **arrays)
    (folder / "calls.json").write_text(json.dumps({"calls": records}, indent=1) + "\n")
