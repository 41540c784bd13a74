"""TensorFlow Lite with XNNPACK, for the inference workloads."""

from pathlib import Path

import tensorflow as tf

from harness.abi import Array

from ..workloads import Workload
from . import Bind, Flags, Run, Value, count_threads
from .tensorflow_models import MODELS


def convert(workload: Workload, path: Path) -> None:
    weights = workload.weights()
    model = MODELS[workload.model]
    function = tf.function(lambda x: model(weights, frozenset(), x), autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec(workload.feed_shapes()["x"]))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function)
    path.write_bytes(converter.convert())


def build(workload: Workload, flags: Flags) -> Bind:
    path = workload.folder / "model.tflite"
    interpreter = tf.lite.Interpreter(str(path), num_threads=count_threads(flags))
    interpreter.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details()):
        raise RuntimeError("XNNPACK is not in use")
    feed = interpreter.get_input_details()[0]["index"]
    fetch = interpreter.get_output_details()[0]["index"]

    def bind(inputs: list[Array]) -> Run:
        (x,) = inputs

        def run() -> list[Value]:
            interpreter.set_tensor(feed, x)
            interpreter.invoke()
            return [interpreter.get_tensor(fetch)]

        return run

    return bind
