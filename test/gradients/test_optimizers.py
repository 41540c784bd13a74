"""Checks `minimize` and `apply_gradients` against the optimizers' formulas in NumPy."""

from functools import cache

import numpy as np
import pytest

from harness import CallError, CompileError, constant, entry, load, node, op, placeholder, program

RATE = 0.1
START = np.random.default_rng(0).normal(size=(5, 3))
BATCHES = [[0, 3, 0], [1], [], [3, 3, 4, 1]]


def shrink(x, threshold):
    return np.sign(x) * np.maximum(np.abs(x) - threshold, 0)


# Each takes the weights, the gradient, the step from 1 and the attributes, and then the slots. It
# returns the weights and the slots.


def sgd(w, g, _step, _given):
    return [w - RATE * g]


def momentum(w, g, _step, given, velocity):
    velocity = given["momentum"] * velocity + g
    change = g + given["momentum"] * velocity if given.get("use_nesterov") else velocity
    return [w - RATE * change, velocity]


def adam(w, g, step, given, m, v):
    beta1, beta2 = given.get("beta1", 0.9), given.get("beta2", 0.999)
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    rate = RATE * np.sqrt(1 - beta2**step) / (1 - beta1**step)
    return [w - rate * m / (np.sqrt(v) + given.get("epsilon", 1e-8)), m, v]


def adagrad(w, g, _step, _given, squares):
    squares = squares + g * g
    return [w - RATE * g / np.sqrt(squares), squares]


def adagrad_da(_w, g, step, given, total, squares):
    l1, l2 = (given.get(f"{norm}_regularization_strength", 0) for norm in ("l1", "l2"))
    total, squares = total + g, squares + g * g
    w = -RATE * shrink(total, l1 * step) / (l2 * step * RATE + np.sqrt(squares))
    return [w, total, squares]


def rmsprop(w, g, _step, given, rms, velocity, mean=None):
    decay = given.get("decay", 0.9)
    rms = decay * rms + (1 - decay) * g * g
    means = [] if mean is None else [decay * mean + (1 - decay) * g]
    spread = rms - sum(mean * mean for mean in means) + given.get("epsilon", 1e-10)
    velocity = given.get("momentum", 0) * velocity + RATE * g / np.sqrt(spread)
    return [w - velocity, rms, velocity, *means]


def ftrl(w, g, _step, given, squares, linear):
    l1, l2, shrinkage = (
        given.get(f"{norm}_regularization_strength", 0) for norm in ("l1", "l2", "l2_shrinkage")
    )
    power = -given.get("learning_rate_power", -0.5)
    grown = squares + g * g
    linear = linear + g + 2 * shrinkage * w - (grown**power - squares**power) / RATE * w
    quadratic = (given.get("beta", 0) + grown**power) / RATE + 2 * l2
    return [-shrink(linear, l1) / quadratic, grown, linear]


STRENGTHS = {"l1_regularization_strength": 0.05, "l2_regularization_strength": 0.2}

# name: (formula, attributes, the slots' initial values)
CASES = {
    "sgd": (sgd, {}, {}),
    "sgd_clipped": (sgd, {"clip_norm": 2.5}, {}),
    "momentum": (momentum, {"momentum": 0.9}, {"momentum": 0}),
    "nesterov": (momentum, {"momentum": 0.5, "use_nesterov": True}, {"momentum": 0}),
    "adam": (adam, {}, {"m": 0, "v": 0}),
    "adam_tuned": (adam, {"beta1": 0.5, "beta2": 0.9, "epsilon": 0.1}, {"m": 0, "v": 0}),
    "adagrad": (adagrad, {}, {"accumulator": 0.1}),
    "adagrad_tuned": (adagrad, {"initial_accumulator_value": 2}, {"accumulator": 2}),
    "adagrad_da": (
        adagrad_da,
        STRENGTHS,
        {"gradient_accumulator": 0, "gradient_squared_accumulator": 0.1},
    ),
    "rmsprop": (rmsprop, {}, {"rms": 1, "momentum": 0}),
    "rmsprop_centered": (
        rmsprop,
        {"decay": 0.8, "momentum": 0.5, "epsilon": 0.001, "centered": True},
        {"rms": 1, "momentum": 0, "mg": 0},
    ),
    "ftrl": (ftrl, {}, {"accum": 0.1, "linear": 0}),
    "ftrl_tuned": (
        ftrl,
        STRENGTHS
        | {"learning_rate_power": -0.6, "l2_shrinkage_regularization_strength": 0.1, "beta": 0.3},
        {"accum": 0.1, "linear": 0},
    ),
}


def squared_rows(table):
    return op("Sum", op("Square", op("GatherV2", table, "ids", 0)))


@cache
def compile_cases(style):
    graph, entries = [placeholder("ids", [None], "int32")], {}
    for name, (formula, given, _) in CASES.items():
        attrs = given | {"optimizer": formula.__name__, "global_step": f"{name}_steps"}
        loss = squared_rows(name if style == "sparse" else op("Neg", name))
        inputs = [loss, RATE] if style != "given" else [RATE, op("gradients", loss, name), name]
        kind = "apply_gradients" if style == "given" else "minimize"
        graph += [
            node(name, "variable", constant(START)),
            node(f"{name}_steps", "variable", shape=[], dtype="int64"),
            node(f"{name}_update", kind, *inputs, **attrs),
        ]
        entries[name] = entry(["ids"], [], [f"{name}_update"])
    return load(program(graph, entries))


@pytest.mark.parametrize("style", ["dense", "sparse", "given"])
@pytest.mark.parametrize("name", CASES)
def test_steps(name, style):
    session = compile_cases(style)
    formula, given, slots = CASES[name]
    names = [name, *(f"{name}/{formula.__name__}/{slot}" for slot in slots)]
    state = [START, *(np.full(START.shape, value, float) for value in slots.values())]
    for step, ids in enumerate(BATCHES, 1):
        counts = np.bincount(np.array(ids, int), minlength=len(START))[:, None]
        gradient = 2 * counts * state[0]
        if "clip_norm" in given:
            gradient *= given["clip_norm"] / max(np.linalg.norm(gradient), given["clip_norm"])
        updated = formula(state[0], gradient, step, given, *state[1:])
        changes = (counts > 0) | (style != "sparse" or formula is adam)
        state = [np.where(changes, new, old) for new, old in zip(updated, state, strict=True)]

        session.run(name, ids)
        for variable, expected in zip(names, state, strict=True):
            np.testing.assert_allclose(session.get_variable(variable), expected, 1e-9, 1e-12)
        assert session.get_variable(f"{name}_steps") == step


@pytest.mark.parametrize(
    ("other_use", "is_sparse"),
    [
        (squared_rows(op("Identity", "table")), True),
        (op("Sum", op("StopGradient", "table")), True),
        (op("Mul", op("Sum", "table"), 0), False),
        (op("Mul", op("Sum", op("GatherV2", "table", [0], 1)), 0), False),
    ],
)
def test_update_is_sparse_only_if_every_use_is_a_gather_of_rows(other_use, is_sparse):
    loss = op("AddV2", squared_rows("table"), other_use)
    graph = [
        placeholder("ids", [None], "int32"),
        node("table", "variable", constant(START)),
        node("update", "minimize", loss, RATE, optimizer="momentum", momentum=0.9),
    ]
    with load(program(graph, {"train": entry(["ids"], ["table"], ["update"])})) as session:
        (first,) = session.run("train", [0])
        (second,) = session.run("train", [1])
    assert np.array_equal(first[0], second[0]) == is_sparse


@pytest.fixture(scope="module")
def small():
    loss = op("Mul", op("Mul", "net/a", "head/b"), "fixed")
    graph = [
        node("a", "variable", 2.0) | {"scope": "net"},
        node("b", "variable", 3.0) | {"scope": "head"},
        node("fixed", "variable", 1.0, trainable=False),
        node("unused", "variable", 7.0),
        placeholder("rate", []),
        node("all", "minimize", loss, "rate"),
        node("excluding", "minimize", loss, "rate", variables=["!net/*"]),
        node("named", "minimize", loss, "rate", variables=["fixed"]),
        node("adam", "minimize", loss, "rate", optimizer="adam"),
        node("ftrl", "minimize", loss, "rate", optimizer="ftrl"),
    ]
    names = ["all", "excluding", "named", "adam", "ftrl"]
    entries = {name: entry(["rate"], [], [name]) for name in names}
    entries["read"] = entry([], ["a", "b", "fixed", "unused"])
    with load(program(graph, entries)) as session:
        yield session


@pytest.mark.parametrize(
    ("name", "expected"),
    [("all", [-1, 1, 1, 7]), ("excluding", [2, 1, 1, 7]), ("named", [2, 3, -5, 7])],
)
def test_choice_of_variables(small, name, expected):
    small.run("init")
    small.run(name, 1)
    assert small.run("read") == expected


def test_slots_start_over_with_their_variable(small):
    def train():
        small.run("init")
        for _ in range(3):
            small.run("adam", 0.5)
        return small.run("read")

    assert train() == train()
    assert "unused/adam/m" not in small.variables


def test_refused_rate_changes_nothing(small):
    small.run("init")
    with pytest.raises(CallError, match="learning rate above 0"):
        small.run("ftrl", 0)
    assert small.run("read") == [2, 3, 1, 7]


def minimize(**attrs):
    return op("minimize", op("Square", "weights"), RATE, **attrs)


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (minimize(optimizer="momentum"), "'momentum' needs the attribute 'momentum'"),
        (minimize(optimizer="adagrad_da"), "needs the attribute 'global_step'"),
        (minimize(beta1=0.5), "'sgd' has no attribute 'beta1'"),
        (minimize(optimizer="adam", decay=0.5), "it has beta1, beta2, epsilon"),
        (minimize(optimizer="adagrad", initial_accumulator_value=0), "must be above 0"),
        (minimize(optimizer="ftrl", beta=-1), "must be at least 0"),
        (minimize(optimizer="ftrl", learning_rate_power=1), "must be at most 0"),
        (minimize(clip_norm=0), "'clip_norm' must be above 0"),
        (minimize(variables=["weigths"]), "did you mean 'weights'"),
        (minimize(variables=["scale"]), "variable that 'variables' selects"),
        (minimize(global_step="weights"), "'global_step' must be a scalar"),
        (op("minimize", "scale", RATE, global_step="scale"), "both count the steps and be trained"),
        (op("minimize", 1.0, RATE), "no gradient with respect to any trainable variable"),
        (op("minimize", "scale", [RATE, RATE]), "must be a float scalar"),
        (op("apply_gradients", RATE, 1.0), "pairs of a gradient and a variable"),
        (op("apply_gradients", RATE, "scale", 1.0), "followed by a float variable"),
        (op("apply_gradients", RATE, 1.0, "weights"), "the gradient for 'weights'"),
        (op("apply_gradients", RATE, constant(1.0), "scale"), "must be float32, not float64"),
        (op("apply_gradients", RATE, 1, "scale", 2, "scale"), "'scale' is given twice"),
        (op("apply_gradients", RATE, 1, "scale", variables="weights"), "selects none"),
    ],
)
def test_rejected(update, message):
    graph = [
        node("weights", "variable", shape=[2]),
        node("scale", "variable", 1.0),
        {"name": "update"} | update,
    ]
    with pytest.raises(CompileError, match=message):
        load(program(graph, {"train": entry(targets=["update"])}))
