"""PyTorch, eager or through torch.compile. Python drives the loops, and their bodies compile."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from harness.abi import Array

from ..workloads import Workload, tensors
from . import Bind, Flags, Value, count_threads

Weights = dict[str, Value]
Step = Callable[..., list[Value]]


def vectorize_inductor() -> None:
    """conda-forge's PyTorch keeps Sleef in a library of its own, so Inductor's probe for vector
    instructions fails to load, and it would quietly emit scalar code."""
    from torch._inductor import config, cpu_vec_isa

    sleef = Path(sys.prefix, "lib/libsleef.so")
    if sleef.exists():
        ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
        config.cpp.vec_isa_ok = True
    if not cpu_vec_isa.pick_vec_isa():
        raise RuntimeError("Inductor would emit scalar code")


def jit(function: Value, flags: Flags) -> Value:
    if "compile" not in flags:
        return function
    vectorize_inductor()
    options = {
        "freezing": "freeze" in flags,
        "max_autotune": "autotune" in flags,
        "compile_threads": 1,
    }
    return torch.compile(function, fullgraph=True, dynamic=False, options=options)


def trainer(loss: Value, *optimizers: Value) -> Step:
    def step(*inputs: Value) -> list[Value]:
        value = loss(*inputs)
        value.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return [value.detach()]

    return step


def dense(x: Value, w: Weights, name: str) -> Value:
    bias = w[f"{name}_b"]
    if f"{name}_w_packed" in w:
        return torch.ops.mkldnn._linear_pointwise(x, w[f"{name}_w_packed"], bias, "none", [], "")
    return functional.linear(x, w[f"{name}_w"], bias)


def cnn_hidden(w: Weights, x: Value) -> Value:
    x = x.view(-1, 28, 28, 1).permute(0, 3, 1, 2)
    for name in "conv1", "conv2":
        x = functional.conv2d(x, w[f"{name}_w"], w[f"{name}_b"])
        x = functional.relu(functional.max_pool2d(x, 2))
    return dense(x.permute(0, 2, 3, 1).flatten(1), w, "fc1")


def cnn_train(w: Weights, flags: Flags) -> Step:
    def loss(x: Value, y: Value, keep: Value) -> Value:
        hidden = cnn_hidden(w, x)
        if "compile" in flags:
            kept = hidden * (torch.rand_like(hidden) < keep) / keep
        else:
            kept = functional.dropout(hidden, 1 - float(keep))
        return functional.cross_entropy(dense(kept, w, "fc2"), y)

    return trainer(jit(loss, flags), torch.optim.Adam(w.values(), tensors.ADAM_RATE, fused=True))


def cnn_infer(w: Weights, flags: Flags) -> Value:
    return jit(lambda x: [dense(cnn_hidden(w, x), w, "fc2").softmax(1)], flags)


def mlp(w: Weights, flags: Flags) -> Value:
    def run(x: Value) -> list[Value]:
        return [dense(dense(dense(x, w, "fc1").relu_(), w, "fc2").relu_(), w, "fc3")]

    return jit(run, flags)


def lanczos(_: Weights, flags: Flags) -> Step:
    def body(matrix: Value, q: Value, previous: Value, beta: Value) -> Value:
        # Inductor fuses the first form into one kernel.
        v = (matrix * q).sum(1) if "compile" in flags else torch.mv(matrix, q)
        alpha = q.dot(v)
        v.addcmul_(alpha, q, value=-1).addcmul_(beta, previous, value=-1)
        beta = torch.linalg.vector_norm(v)
        return v.div_(beta), alpha, beta

    advance = jit(body, flags)

    def run(matrix: Value, start: Value, rounds: Value) -> list[Value]:
        q, previous, beta = start / start.norm(), torch.zeros_like(start), start.new_zeros(())
        rows = []
        for _ in range(int(rounds)):
            previous, (q, alpha, beta) = q, advance(matrix, q, previous, beta)
            rows.append((alpha, beta, previous))
        alphas, betas, basis = map(torch.stack, zip(*rows, strict=True))
        values, vectors = torch.linalg.eigh(alphas.diag() + betas[:-1].diag(-1))
        vector = (vectors[:, 0] * vectors[0, 0].sign()) @ basis
        return [values[0], vector / vector.norm()]

    return run


def lstm_train(w: Weights, flags: Flags) -> Step:
    shape = tensors.LSTM_BATCH, tensors.LSTM_UNITS

    def cell(projected: Value, h: Value, c: Value, total: Value) -> Value:
        i, f, g, o = torch.addmm(projected, h, w["state_w"].T).chunk(4, 1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        return h, c, total + h

    advance = jit(cell, flags)

    def looped_mean(embedded: Value) -> Value:
        state = [torch.zeros(shape, requires_grad="compile" in flags) for _ in range(3)]
        for projected in dense(embedded, w, "input").unbind():
            state = advance(projected, *state)
        return state[2] / tensors.LSTM_STEPS

    def fused_mean(embedded: Value) -> Value:
        weights = [w["input_w"], w["state_w"], w["input_b"], torch.zeros_like(w["input_b"])]
        state = [torch.zeros(1, *shape)] * 2
        return torch.lstm(embedded, state, weights, True, 1, 0.0, True, False, False)[0].mean(0)

    def loss(x: Value, y: Value) -> Value:
        embedded = functional.embedding(x, w["embedding"], sparse="sparse" in flags)
        mean = fused_mean(embedded) if "fused" in flags else looped_mean(embedded)
        return functional.cross_entropy(dense(mean, w, "out"), y)

    adagrad = partial(
        torch.optim.Adagrad,
        lr=tensors.ADAGRAD_RATE,
        initial_accumulator_value=tensors.ADAGRAD_START,
        eps=0,
    )
    others = [value for name, value in w.items() if name != "embedding"]
    table = adagrad([w["embedding"]], fused="sparse" not in flags)
    return trainer(loss, table, adagrad(others, fused=True))


def forest_train(w: Weights, flags: Flags) -> Step:
    def loss(x: Value, y: Value) -> Value:
        left = (w["directions"] @ x.T - w["thresholds"]).sigmoid()
        roots, *levels = left.split([tensors.TREES << depth for depth in range(tensors.TREE_DEPTH)])
        reach = torch.cat([roots, 1 - roots])
        for level in levels:
            if "compile" in flags:  # In PyTorch 2.10 it gets the other form's gradient wrong.
                reach = (reach * torch.stack([level, 1 - level])).flatten(0, 1)
            else:
                went_left = reach * level
                reach = torch.cat([went_left, reach - went_left])
        chances = w["leaves"].softmax(1).T @ reach / tensors.TREES
        return -(y.T * chances.log()).sum() / len(y)

    return trainer(jit(loss, flags), torch.optim.SGD(w.values(), tensors.SGD_RATE, fused=True))


def layer_norm(x: Value, w: Weights, name: str) -> Value:
    scale, offset = w[f"{name}_w"], w[f"{name}_b"]
    return functional.layer_norm(x, scale.shape, scale, offset, tensors.LAYER_NORM_EPSILON)


def encoder(weights: Weights, flags: Flags) -> Value:
    layers = tensors.encoder_layers(weights)

    def run(x: Value) -> list[Value]:
        for w in layers:
            heads = dense(x, w, "qkv").view(*x.shape[:2], 3, -1, tensors.HEAD_SIZE)
            mixed = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4))
            x = layer_norm(x + dense(mixed.transpose(1, 2).reshape(x.shape), w, "mix"), w, "norm1")
            x = layer_norm(x + dense(functional.gelu(dense(x, w, "up")), w, "down"), w, "norm2")
        return [x]

    return jit(run, flags)


MODELS = {
    model.__name__: model
    for model in (cnn_train, cnn_infer, mlp, lanczos, lstm_train, forest_train, encoder)
}


def in_own_layout(name: str, array: Array) -> Value:
    """Filters have their channels last, and a layer's matrix has a row for each output."""
    tensor = torch.from_numpy(array)
    if tensor.ndim == 4:
        filters = tensor.permute(3, 2, 0, 1)
        return torch.empty_like(filters, memory_format=torch.channels_last).copy_(filters)
    return tensor.T.contiguous() if tensor.ndim == 2 and name.endswith("_w") else tensor


def build(workload: Workload, flags: Flags) -> Bind:
    # As in TensorFlow, XLA and Ingot. The threads that start later inherit it.
    torch.set_flush_denormal(True)
    torch.set_num_threads(count_threads(flags))
    torch.set_grad_enabled(workload.is_training)
    weights = {
        name: torch.nn.Parameter(in_own_layout(name, value), workload.is_training)
        for name, value in workload.weights().items()
    }
    if "packed" in flags:
        rows = workload.inputs()["x"].shape[-2]
        weights |= {
            f"{name}_packed": torch.ops.mkldnn._reorder_linear_weight(value, rows)
            for name, value in weights.items()
            if value.ndim == 2
        }
    if not workload.is_training and "compile" not in flags:
        _inference_mode.__enter__()
    step = MODELS[workload.model](weights, flags)
    return lambda inputs: partial(step, *(torch.from_numpy(value.copy()) for value in inputs))


# Entered once and for all, since entering it for each call would be timed.
_inference_mode = torch.inference_mode()
