"""Ingot and its peers. Each has a module that a worker imports in that peer's own Python.

The module's `build(workload, flags)` returns a `Bind`. One that needs a file of its own format
also has `convert(workload, path)`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from harness.abi import Array

# A tensor or other object of a framework.
Value = Any
Flags = frozenset[str]
# Makes one synchronous call, and returns its results in the framework's own form.
Run = Callable[[], Iterable[Value]]
# Puts inputs into the framework's own form, which is not timed.
Bind = Callable[[list[Array]], Run]


@dataclass(frozen=True)
class Peer:
    title: str
    module: str
    environment: str | None = None
    flags: Flags = frozenset()
    model_file: str | None = None


PEERS = {
    "ingot": Peer("Ingot", "ingot_peer"),
    "tensorflow": Peer("TensorFlow", "tensorflow_peer", "tensorflow"),
    "xla": Peer("TensorFlow XLA", "tensorflow_peer", "tensorflow", frozenset({"xla"})),
    "tflite": Peer("TensorFlow Lite", "tflite_peer", "tensorflow", model_file="model.tflite"),
    "jax": Peer("JAX", "jax_peer", "jax"),
    "torch": Peer("PyTorch", "torch_peer", "torch"),
    "inductor": Peer("torch.compile", "torch_peer", "torch", frozenset({"compile"})),
    "onnxruntime": Peer("ONNX Runtime", "onnx_peer", "onnxruntime", model_file="model.onnx"),
}

FLAGS = {
    "1thread": "one thread in place of two",
    "8threads": "eight threads on the two cores",
    "pinned": "the calling thread on one core, and the others on the other",
    "native": "ingot: a program with `minimize`, in place of TensorFlow's graph and gradients",
    "onednn": "tensorflow: oneDNN's kernels in place of Eigen's",
    "inline": "tensorflow, xla: ops run on the calling thread",
    "serial": "tensorflow: the same, with the single-threaded executor",
    "poolfirst": "tensorflow, xla: the bias and ReLU after pooling",
    "reshapepool": "tensorflow, xla: pooling as a reshape and a maximum",
    "nothunks": "xla: the older CPU runtime",
    "packed": "torch: oneDNN's products with packed weights, in place of MKL's",
    "fused": "torch: the fused LSTM in place of a loop",
    "sparse": "torch: only the embedding's rows that were used are updated",
    "freeze": "inductor: weights are constants",
    "autotune": "inductor: it times its own matrix products against MKL's",
}


def count_threads(flags: Flags) -> int:
    return 1 if "1thread" in flags else 8 if "8threads" in flags else 2


def parse_rival(rival: str) -> tuple[str, Flags]:
    """From PEER or PEER:FLAG+FLAG to the peer's name and all its flags."""
    name, _, words = rival.partition(":")
    flags = frozenset(words.split("+") if words else [])
    if name not in PEERS or not flags <= FLAGS.keys():
        raise ValueError(f"'{rival}' is not a peer with flags")
    return name, flags | PEERS[name].flags
