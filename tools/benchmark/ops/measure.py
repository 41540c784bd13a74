"""Times graphs in Ingot and TensorFlow, in one process, and prints a line for each.

Usage: measure SECONDS ops [FILTER...], or measure SECONDS cases FOLDER...
"""

import json
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from harness import Session, compile_file, entry
from harness.abi import Array
from harness.programs import Json

from ..cases import Call, read_calls
from ..peers import Value
from ..peers.tensorflow_peer import import_graph, make_callable, open_session
from ..timing import CORES, set_up_process, time_in_turns
from ..workloads import CACHE
from .table import OPS, Op

# Small graphs are fastest on the calling thread, and wide ones on a pool.
TENSORFLOW_WAYS = frozenset({"inline"}), frozenset({"inline", "1thread"}), frozenset[str]()
ALIGNMENT = 64
# A share of the largest element, since the two sum in different orders.
OP_TOLERANCE = 1e-4


def align(array: Array) -> Array:
    """TensorFlow would copy any other feed."""
    storage = np.empty(array.nbytes + ALIGNMENT, np.uint8)
    aligned: Array = np.ndarray(array.shape, array.dtype, storage, -storage.ctypes.data % ALIGNMENT)
    aligned[...] = array
    return aligned


def make_entry_callable(session: Value, declared: Json) -> Callable[..., list[Value]]:
    def names(key: str) -> list[str]:
        return [each if isinstance(each, str) else each["name"] for each in declared.get(key, [])]

    return make_callable(session, names("feeds"), names("fetches"), names("targets"))


def compare(name: str, source: Path, graph: Value, calls: list[Call], seconds: float) -> None:
    """Makes the calls on both sides, checks Ingot's answers, and times the last call."""
    entries = json.loads(source.read_text())["entries"]
    with ExitStack() as stack:
        library = compile_file(
            source, Path(stack.enter_context(TemporaryDirectory()), "libcase.so")
        )
        ours = stack.enter_context(Session(library, threads=CORES))
        theirs = [stack.enter_context(open_session(graph, way)) for way in TENSORFLOW_WAYS]
        for call in calls:
            inputs = list(map(align, call.inputs))
            runs = [partial(make_entry_callable(s, entries[call.entry]), *inputs) for s in theirs]
            for _ in range(call.repeat):
                results = ours.run(call.entry, *inputs)
                for run in runs:
                    run()
            if not call.is_answered_by(results):
                sys.exit(f"{name} gives a wrong answer")
        own, *others = time_in_turns(ours.bind(call.entry, *inputs), *runs, seconds=seconds)
    print(name, own, min(others), sep="\t", flush=True)


def compare_case(folder: Path, seconds: float) -> None:
    source = folder.resolve() / "program.json"
    program = json.loads(source.read_text())
    if "import" not in program or "graph" in program:
        sys.exit(f"TensorFlow cannot run {source}, which is more than an imported graph")
    path = folder / program["import"]
    definition = tf.compat.v1.GraphDef()
    if path.suffix == ".pbtxt":
        text_format.Parse(path.read_text(), definition)
    else:
        definition.ParseFromString(path.read_bytes())
    compare(
        f"`{source.parent.name}`", source, import_graph(definition), read_calls(folder), seconds
    )


def compare_op(op: Op, seconds: float) -> None:
    rng = np.random.default_rng(0)
    inputs = [make(rng) for make in op.inputs]
    with tf.Graph().as_default() as graph:
        feeds = [tf.compat.v1.placeholder(value.dtype, value.shape) for value in inputs]
        fetches = tf.nest.flatten(op.function(*feeds))
    declared = entry([feed.name for feed in feeds], [fetch.name for fetch in fetches])
    with open_session(graph) as session:
        expected = make_entry_callable(session, declared)(*inputs)
    scale = max((np.abs(each).max() for each in expected if each.dtype.kind == "f"), default=0)
    call = Call("run", inputs, list(expected), rtol=0, atol=OP_TOLERANCE * scale)

    folder = CACHE / "ops" / re.sub(r"\W+", "_", op.name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
    source = {"ingot": 1, "import": "graph.pb", "entries": {"run": declared}}
    (folder / "program.json").write_text(json.dumps(source))
    shapes = ", ".join("×".join(map(str, value.shape)) for value in inputs)
    compare(f"{op.name} ({shapes})", folder / "program.json", graph, [call], seconds)


def main() -> None:
    seconds, kind, *arguments = sys.argv[1:]
    set_up_process()
    tf.get_logger().setLevel("ERROR")
    if kind == "cases":
        for folder in arguments:
            compare_case(Path(folder), float(seconds))
        return
    for family, ops in OPS.items():
        for op in ops:
            if not arguments or any(word == family or word in op.name for word in arguments):
                compare_op(op, float(seconds))


if __name__ == "__main__":
    main()
