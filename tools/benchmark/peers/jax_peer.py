"""JAX: one compiled function for each workload, with constant weights or donated state."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from harness.abi import Array

from ..workloads import Workload, tensors
from . import Bind, Flags, Run, Value

Weights = dict[str, Value]
# A function from the state and the inputs to the next state and the loss, and the first state.
Training = tuple[Callable[..., tuple[Value, Value]], Value]


def dense(x: Value, w: Weights, name: str) -> Value:
    return x @ w[f"{name}_w"] + w[f"{name}_b"]


def cross_entropy(logits: Value, labels: Value) -> Value:
    return -jnp.mean(jnp.sum(labels * jax.nn.log_softmax(logits), 1))


def cnn_hidden(w: Weights, x: Value) -> Value:
    """A product of patches and a maximum of a reshape beat XLA's convolution and pooling."""
    x = x.reshape(-1, 28, 28, 1)
    for name in "conv1", "conv2":
        window, *_, channels = w[f"{name}_w"].shape
        size = x.shape[1] - window + 1
        shifts = [x[:, i : i + size, j : j + size] for i in range(window) for j in range(window)]
        kernel = w[f"{name}_w"].reshape(-1, channels)
        x = jnp.concatenate(shifts, -1).reshape(-1, len(kernel)) @ kernel
        x = x.reshape(-1, size // 2, 2, size // 2, 2, channels).max((2, 4))
        x = jax.nn.relu(x + w[f"{name}_b"])
    return dense(x.reshape(len(x), -1), w, "fc1")


def cnn_train(initial: Weights) -> Training:
    def loss(w: Weights, key: Value, x: Value, y: Value, keep: Value) -> Value:
        hidden = cnn_hidden(w, x)
        kept = jnp.where(jax.random.bernoulli(key, keep, hidden.shape), hidden / keep, 0)
        return cross_entropy(dense(kept, w, "fc2"), y)

    def step(state: Value, *inputs: Value) -> tuple[Value, Value]:
        w, m, v, count = state
        key = jax.random.fold_in(jax.random.key(0), count)
        value, g = jax.value_and_grad(loss)(w, key, *inputs)
        rate = tensors.ADAM_RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        m = {name: 0.9 * m[name] + 0.1 * g[name] for name in w}
        v = {name: 0.999 * v[name] + 0.001 * g[name] ** 2 for name in w}
        w = {name: w[name] - rate * m[name] / (jnp.sqrt(v[name]) + 1e-8) for name in w}
        return (w, m, v, count + 1), value

    zeros = jax.tree.map(np.zeros_like, initial)
    return step, (initial, zeros, zeros, np.int32(1))


def cnn_infer(w: Weights, x: Value) -> list[Value]:
    return [jax.nn.softmax(dense(cnn_hidden(w, x), w, "fc2"))]


def mlp(w: Weights, x: Value) -> list[Value]:
    return [dense(jax.nn.relu(dense(jax.nn.relu(dense(x, w, "fc1")), w, "fc2")), w, "fc3")]


def lanczos(_: Weights, matrix: Value, start: Value, rounds: Value) -> list[Value]:
    """Shapes are static, so everything is padded to the most rounds."""

    def body(i: Value, carried: Value) -> Value:
        q, previous, beta, alphas, betas, basis = carried
        v = q @ matrix
        alpha = q @ v
        v = v - alpha * q - beta * previous
        beta = jnp.sqrt(v @ v)
        return v / beta, q, beta, alphas.at[i].set(alpha), betas.at[i].set(beta), basis.at[i].set(q)

    size = tensors.LANCZOS_ROUNDS
    q = start / jnp.linalg.norm(start)
    lists = jnp.zeros(size), jnp.zeros(size), jnp.zeros((size, len(q)))
    alphas, betas, basis = lax.fori_loop(0, rounds, body, (q, jnp.zeros_like(q), 0.0, *lists))[3:]
    alphas = jnp.where(jnp.arange(size) < rounds, alphas, alphas.max() + 1)
    betas = jnp.where(jnp.arange(size) < rounds - 1, betas, 0)
    lower = jnp.diag(alphas) + jnp.diag(betas[:-1], -1)
    values, vectors = jnp.linalg.eigh(lower, UPLO="L", symmetrize_input=False)
    vector = (vectors[:, 0] * jnp.sign(vectors[0, 0])) @ basis
    return [values[0], vector / jnp.linalg.norm(vector)]


def lstm_loss(w: Weights, embedded: Value, y: Value) -> Value:
    def cell(carried: Value, projected: Value) -> Value:
        h, c, total = carried
        i, f, g, o = jnp.split(projected + h @ w["state_w"], 4, 1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c, total + h), None

    projected = dense(embedded, w, "input").reshape(tensors.LSTM_STEPS, tensors.LSTM_BATCH, -1)
    zeros = jnp.zeros((tensors.LSTM_BATCH, tensors.LSTM_UNITS))
    (*_, total), _ = lax.scan(cell, (zeros, zeros, zeros), projected)
    return cross_entropy(dense(total / tensors.LSTM_STEPS, w, "out"), y)


def lstm_train(initial: Weights) -> Training:
    """Only the embedding's rows that were used are updated."""

    def step(state: Value, x: Value, y: Value) -> tuple[Value, Value]:
        w, sums = map(dict, state)
        table, table_sums, words = w.pop("embedding"), sums.pop("embedding"), x.reshape(-1)
        value, (g, rows) = jax.value_and_grad(lstm_loss, (0, 1))(w, table[words], y)
        sums = {name: sums[name] + g[name] ** 2 for name in w}
        w = {name: w[name] - tensors.ADAGRAD_RATE * g[name] * lax.rsqrt(sums[name]) for name in w}
        words, places = jnp.unique(
            words, return_inverse=True, size=len(words), fill_value=tensors.VOCABULARY
        )
        rows = jax.ops.segment_sum(rows, places, len(words))
        sums["embedding"] = table_sums.at[words].add(rows**2, mode="drop")
        change = -tensors.ADAGRAD_RATE * rows * lax.rsqrt(sums["embedding"][words])
        w["embedding"] = table.at[words].add(change, mode="drop")
        return (w, sums), value

    return step, (initial, jax.tree.map(lambda x: np.full_like(x, tensors.ADAGRAD_START), initial))


def forest_train(initial: Weights) -> Training:
    def loss(w: Weights, x: Value, y: Value) -> Value:
        left = jax.nn.sigmoid(w["directions"] @ x.T - w["thresholds"])
        sizes = [tensors.TREES << depth for depth in range(tensors.TREE_DEPTH)]
        roots, *levels = lax.split(left, sizes)
        reach = jnp.concatenate([roots, 1 - roots])
        for level in levels:
            went_left = reach * level
            reach = jnp.concatenate([went_left, reach - went_left])
        chances = jax.nn.softmax(w["leaves"]).T @ reach / tensors.TREES
        return -jnp.mean(jnp.sum(y.T * jnp.log(chances), 0))

    def step(w: Weights, x: Value, y: Value) -> tuple[Value, Value]:
        value, g = jax.value_and_grad(loss)(w, x, y)
        return {name: w[name] - tensors.SGD_RATE * g[name] for name in w}, value

    return step, initial


def layer_norm(x: Value, w: Weights, name: str) -> Value:
    centered = x - x.mean(-1, keepdims=True)
    scale = lax.rsqrt((centered**2).mean(-1, keepdims=True) + tensors.LAYER_NORM_EPSILON)
    return centered * scale * w[f"{name}_w"] + w[f"{name}_b"]


def encoder(weights: Weights, sequence: Value) -> list[Value]:
    x = sequence[0]
    for w in tensors.encoder_layers(weights):
        q, k, v = dense(x, w, "qkv").reshape(len(x), 3, -1, tensors.HEAD_SIZE).transpose(1, 2, 0, 3)
        mixed = jax.nn.softmax((q * tensors.HEAD_SIZE**-0.5) @ k.mT) @ v
        x = layer_norm(x + dense(mixed.transpose(1, 0, 2).reshape(x.shape), w, "mix"), w, "norm1")
        up = dense(x, w, "up")
        x = layer_norm(x + dense(0.5 * up * (1 + lax.erf(up * 0.5**0.5)), w, "down"), w, "norm2")
    return [x[None]]


TRAINING = {"cnn_train": cnn_train, "lstm_train": lstm_train, "forest_train": forest_train}
INFERENCE: dict[str, Callable[..., list[Value]]] = {
    "cnn_infer": cnn_infer,
    "mlp": mlp,
    "lanczos": lanczos,
    "encoder": encoder,
}


def compile_training(workload: Workload) -> Value:
    step, state = TRAINING[workload.model](workload.weights())
    state = jax.tree.map(jnp.array, state)
    compiled = jax.jit(step, donate_argnums=0).lower(state, *workload.inputs().values()).compile()

    def call(*inputs: Value) -> list[Value]:
        nonlocal state
        state, loss = compiled(state, *inputs)
        return [loss]

    return call


def compile_inference(workload: Workload) -> Value:
    model = partial(INFERENCE[workload.model], workload.weights())
    return jax.jit(model).lower(*workload.inputs().values()).compile()


def build(workload: Workload, _: Flags) -> Bind:
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_enable_x64", workload.dtype == "float64")
    call = (compile_training if workload.is_training else compile_inference)(workload)

    def bind(inputs: list[Array]) -> Run:
        arrays = [jnp.array(value) for value in inputs]

        def run() -> Value:
            results = call(*arrays)
            # All the results of a call become ready together.
            results[-1].block_until_ready()
            return results

        return run

    return bind
