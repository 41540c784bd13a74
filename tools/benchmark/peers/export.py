"""Writes the named workloads as cases: TensorFlow's graph, and its answers. Needs TensorFlow."""

import json
import sys

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from harness import entry

from ..cases import Call, write_calls
from ..workloads import WORKLOADS, Workload
from . import Value
from .tensorflow_peer import import_graph, make_graph, start

KERAS_MODELS = {"mobilenet": "MobileNetV2", "resnet": "ResNet50"}


def freeze_keras_model(workload: Workload) -> Value:
    model = getattr(tf.keras.applications, KERAS_MODELS[workload.model])(weights=None)
    variables = {variable.path: variable for variable in model.weights}
    for path, value in workload.weights().items():
        variables[path].assign(value)
    function = tf.function(lambda x: tf.identity(model(x, training=False), "out"), autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec(workload.feed_shapes()["x"], name="x"))
    return convert_variables_to_constants_v2(concrete).graph


def export(workload: Workload) -> None:
    folder = workload.folder
    folder.mkdir(parents=True, exist_ok=True)
    make = freeze_keras_model if workload.model in KERAS_MODELS else make_graph
    definition = make(workload).as_graph_def()
    (folder / "graph.pb").write_bytes(definition.SerializeToString())

    entries = {"step": entry(list(workload.inputs()), workload.fetches)}
    calls = []
    if workload.is_training:
        entries["step"]["targets"] = ["train"]
        entries["init"] = entry(targets=["init"])
        calls.append(Call("init", [], []))
    source = {"ingot": 1, "import": "graph.pb", "entries": entries}
    (folder / "program.json").write_text(json.dumps(source, indent=1) + "\n")

    bind = start(workload, import_graph(definition))
    for named in workload.checked_inputs():
        inputs = list(named.values())
        results = bind(inputs)()
        calls.append(
            Call("step", inputs, list(map(np.array, results)), workload.rtol, workload.atol)
        )
    write_calls(folder, calls)


if __name__ == "__main__":
    tf.get_logger().setLevel("ERROR")
    for name in sys.argv[1:]:
        export(WORKLOADS[name])
