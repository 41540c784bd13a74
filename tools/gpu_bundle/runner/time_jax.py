"""The training step of examples/mnist.json in JAX, as one jitted function.

Usage: time_jax DEVICE train
"""

import sys
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from . import timing

LAYERS = [(5, 5, 1, 32), (3, 3, 32, 64), (1600, 1024), (1024, 10)]
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class State(NamedTuple):
    weights: Any
    means: Any
    variances: Any
    count: Any
    key: Any


def make_state() -> State:
    keys = jax.random.split(jax.random.key(0), len(LAYERS) + 1)
    draw = jax.nn.initializers.glorot_uniform()
    weights = [(draw(keys[i], shape), jnp.zeros(shape[-1])) for i, shape in enumerate(LAYERS)]
    means, variances = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
    return State(weights, means, variances, jnp.zeros(()), keys[-1])


def evaluate(weights: Any, images: Any, labels: Any, key: Any) -> tuple[Any, Any]:
    *convolutions, (hidden, hidden_bias), (last, last_bias) = weights
    x = (images / jnp.float32(255))[..., None]
    for kernel, bias in convolutions:
        layouts = ("NHWC", "HWIO", "NHWC")
        x = jax.lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=layouts)
        window = (1, 2, 2, 1)
        x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, window, "VALID")
        x = jax.nn.relu(x + bias)
    x = x.reshape(len(x), -1) @ hidden + hidden_bias
    share_kept = 1 - timing.DROPOUT_RATE
    x = jnp.where(jax.random.bernoulli(key, share_kept, x.shape), x / share_kept, 0)
    logits = x @ last + last_bias
    loss = -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, 10)).sum(1).mean()
    return loss, jnp.stack([loss, (logits.argmax(1) == labels).mean()])


def train(state: State, images: Any, labels: Any) -> tuple[State, Any]:
    key, batch_key, dropout_key = jax.random.split(state.key, 3)
    rows = jax.random.randint(batch_key, (timing.BATCH,), 0, len(images))
    gradients, results = jax.grad(evaluate, has_aux=True)(
        state.weights, images[rows], labels[rows], dropout_key
    )
    count = state.count + 1
    rate = timing.LEARNING_RATE * jnp.sqrt(1 - BETA2**count) / (1 - BETA1**count)
    means = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, state.means, gradients)
    variances = jax.tree.map(
        lambda v, g: BETA2 * v + (1 - BETA2) * g * g, state.variances, gradients
    )
    weights = jax.tree.map(
        lambda w, m, v: w - rate * m / (jnp.sqrt(v) + EPSILON), state.weights, means, variances
    )
    return State(weights, means, variances, count, key), results


def time_training(device: str) -> None:
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_default_matmul_precision", "tensorfloat32")
    images, labels = map(jnp.asarray, timing.make_examples())
    state = make_state()
    compiled = jax.jit(train, donate_argnums=0)

    def step() -> Any:
        nonlocal state
        state, results = compiled(state, images, labels)
        return results

    timing.report_training("jit", lambda: float(step().tolist()[0]))
    timing.report_queued_training("jit", step, lambda: jax.block_until_ready(state))


if __name__ == "__main__":
    time_training(sys.argv[1])
