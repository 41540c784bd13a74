"""TensorFlow, with or without XLA: a graph in a session, called in the cheapest way there is."""

from collections.abc import Callable, Sequence
from functools import partial

import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

from ..workloads import Workload, tensors
from . import Bind, Flags, Value, count_threads
from .tensorflow_models import MODELS

v1 = tf.compat.v1

OPTIMIZERS = {
    "cnn_train": partial(v1.train.AdamOptimizer, tensors.ADAM_RATE),
    "lstm_train": partial(v1.train.AdagradOptimizer, tensors.ADAGRAD_RATE, tensors.ADAGRAD_START),
    "forest_train": partial(v1.train.GradientDescentOptimizer, tensors.SGD_RATE),
}


def add_inference(workload: Workload, flags: Flags, feeds: list[Value]) -> Value:
    step = partial(MODELS[workload.model], workload.weights(), flags)
    # That model compiles its loop alone.
    if "xla" in flags and workload.model != "lanczos":
        step = tf.function(step, jit_compile=True, autograph=False)
    return step(*feeds)


def add_training(workload: Workload, flags: Flags, feeds: list[Value]) -> Value:
    """Also adds the nodes `init` and `train`."""
    weights = {name: tf.Variable(value, name=name) for name, value in workload.weights().items()}
    variables = list(weights.values())
    optimizer = OPTIMIZERS[workload.model]()

    def step(*inputs: Value) -> list[Value]:
        results = MODELS[workload.model](weights, flags, *inputs)
        gradients = tf.gradients(results, variables)
        if "xla" in flags:  # It has no sparse optimizers.
            gradients = map(tf.convert_to_tensor, gradients)
        optimizer.apply_gradients(zip(gradients, variables, strict=True), name="train")
        return results

    if "xla" in flags:
        results = tf.function(step, jit_compile=True, autograph=False)(*feeds)
        tf.group(results, name="train")
    else:
        results = step(*feeds)
    v1.variables_initializer(variables + optimizer.variables(), name="init")
    return results


def make_graph(workload: Workload, flags: Flags = frozenset()) -> Value:
    """Its feeds and fetches have the workload's names."""
    shapes = workload.feed_shapes()
    add = add_training if workload.is_training else add_inference
    with tf.Graph().as_default() as graph:
        feeds = [
            v1.placeholder(x.dtype, shapes[name], name) for name, x in workload.inputs().items()
        ]
        for name, result in zip(workload.fetches, add(workload, flags, feeds), strict=True):
            tf.identity(result, name)
    return graph


def import_graph(definition: Value) -> Value:
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(definition, name="")
    return graph


def open_session(graph: Value, flags: Flags = frozenset()) -> Value:
    config = v1.ConfigProto(
        allow_soft_placement=True,
        intra_op_parallelism_threads=count_threads(flags),
        inter_op_parallelism_threads=-1 if flags & {"inline", "serial"} else 2,
    )
    if "serial" in flags:
        config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
    return v1.Session(graph=graph, config=config)


def make_callable(
    session: Value, feeds: Sequence[str], fetches: Sequence[str], targets: Sequence[str] = ()
) -> Callable[..., list[Value]]:
    """The way that Keras 2 took. The public one falls back to Session.run if there are feeds."""

    def tensor(name: str) -> str:
        return name if ":" in name else f"{name}:0"

    options = config_pb2.CallableOptions(
        feed=map(tensor, feeds), fetch=map(tensor, fetches), target=targets
    )
    call: Callable[..., list[Value]] = session._make_callable_from_options(options)
    return call


def start(workload: Workload, graph: Value, flags: Flags = frozenset()) -> Bind:
    session = open_session(graph, flags)
    if workload.is_training:
        session.run("init")
    targets = ["train"] if workload.is_training else []
    call = make_callable(session, list(workload.inputs()), workload.fetches, targets)
    return lambda inputs: partial(call, *inputs)


def build(workload: Workload, flags: Flags) -> Bind:
    return start(workload, make_graph(workload, flags), flags)
