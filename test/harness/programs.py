"""Short ways to write the parts of a program."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Json = dict[str, Any]


def op(kind: str, /, *inputs: Any, **attrs: Any) -> Json:
    """A node without a name, for use as an operand."""
    parts = {"op": kind, "inputs": list(inputs), "attrs": attrs}
    return {key: value for key, value in parts.items() if value}


def node(name: str | list[str], kind: str, /, *inputs: Any, **attrs: Any) -> Json:
    """A statement. Add its other keys with `|`, as in `node(...) | {"scope": "net"}`."""
    return {"name": name} | op(kind, *inputs, **attrs)


def placeholder(name: str, shape: Sequence[int | str | None], dtype: str = "float32") -> Json:
    return node(name, "Placeholder", dtype=dtype, shape=list(shape))


def constant(value: ArrayLike, dtype: DTypeLike | None = None) -> Json:
    """A `Const` operand with the type and shape that NumPy gives `value`."""
    array = np.asarray(value, dtype)
    elements = array.tolist() if array.size else array.dtype.type(0).item()
    return op("Const", dtype=array.dtype.name, shape=list(array.shape), value=elements)


def entry(
    feeds: Sequence[str | Json] = (), fetches: Sequence[str] = (), targets: Sequence[str] = ()
) -> Json:
    return {"feeds": list(feeds), "fetches": list(fetches), "targets": list(targets)}


def program(graph: Sequence[Json], entries: dict[str, Json], **others: Any) -> Json:
    """`others` are further top-level keys, such as `functions` or `seed`."""
    return {"ingot": 1, "graph": list(graph), "entries": entries, **others}


def write_program(path: Path, source: Json) -> Path:
    """Puts statement i of the graph on line i + 2, so that a test knows its place."""
    statements = ",\n".join(_to_json(statement) for statement in source.get("graph", []))
    members = [f'"graph": [\n{statements}\n]']
    members += [f'"{key}": {_to_json(value)}' for key, value in source.items() if key != "graph"]
    path.write_text("{" + ", ".join(members) + "}\n")
    return path


def _to_json(value: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist())
