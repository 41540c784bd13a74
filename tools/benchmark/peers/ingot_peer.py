"""Ingot, through its C ABI: TensorFlow's exported graph, or a program of its own."""

import os
from pathlib import Path

import numpy as np

from harness import compile_file, entry, node, op, placeholder, program, write_program
from harness.compiler import FLAGS, INGOT, open_session

from ..workloads import Workload
from ..workloads.tensors import ADAM_RATE
from . import Bind, Flags, count_threads


def write_native_cnn(workload: Workload, path: Path) -> None:
    weights = workload.weights()
    np.savez(path.with_name("weights.npz"), **weights)
    feeds = workload.feed_shapes()
    graph = [placeholder(name, shape, workload.dtype) for name, shape in feeds.items()]
    graph += [node(key, "variable", op("Const", file="weights.npz", key=key)) for key in weights]

    x = op("Reshape", "x", [-1, 28, 28, 1])
    for name in "conv1", "conv2":
        x = op("Conv2D", x, f"{name}_w", strides=[1, 1, 1, 1], padding="VALID")
        x = op("max_pool", op("Relu", op("BiasAdd", x, f"{name}_b")), pool_size=2, strides=2)
    x = op("BiasAdd", op("MatMul", op("flatten", x), "fc1_w"), "fc1_b")
    x = op("BiasAdd", op("MatMul", op("dropout", x, op("Sub", 1, "keep")), "fc2_w"), "fc2_b")
    graph += [
        node("loss", "Mean", op("SoftmaxCrossEntropyWithLogits", x, "y")),
        node("train", "minimize", "loss", ADAM_RATE, optimizer="adam"),
    ]
    write_program(path, program(graph, {"step": entry(list(feeds), ["loss"], ["train"])}))


def compile_once(source: Path, library: Path) -> Path:
    """Compiles unless this very compiler has made the library from the source as it is."""
    stamp = library.with_suffix(".stamp")
    origin = repr([INGOT, FLAGS, source, *map(os.path.getmtime, (INGOT, source))])
    if not (stamp.exists() and stamp.read_text() == origin):
        compile_file(source, library)
        stamp.write_text(origin)
    return library


def get_library(workload: Workload, flags: Flags = frozenset()) -> Path:
    source = workload.folder / ("native.json" if "native" in flags else "program.json")
    if "native" in flags and not source.exists():
        write_native_cnn(workload, source)
    return compile_once(source, source.with_name(f"lib{source.stem}.so"))


def build(workload: Workload, flags: Flags) -> Bind:
    session = open_session(get_library(workload, flags), threads=count_threads(flags))
    return lambda inputs: session.bind("step", *inputs)
