"""Seeded random models, large enough for the kernels that only large tensors get.

Each is compared with its plain twin, which takes another way through the compiler: it is in
float64, all its weights are fed, all its layers are fetched, and its loops are written out.
"""

import os
from dataclasses import dataclass

import numpy as np
import pytest

from harness import Session, compile_program, entry, node, op, placeholder, program

# The usual ones reach chains, loops, bands, and sparse and pooled products. Among thousands of
# others, rounding may tip a rectifier or a maximum the other way.
SEEDS = range(int(os.environ.get("INGOT_RANDOM_MODELS", "0"))) or [0, 1, 3, 5, 8, 13, 22, 48]
FLAGS = [[], [], ["--cpu", "x86-64"], ["--tiles-for", "x86-64-v4"]]
CHANNELS = [1, 3, 8, 16, 17, 24, 32, 37, 64, 72]
MAX_ELEMENTS = 600_000


@dataclass
class Tensor:
    name: str
    shape: tuple


class Model:
    """A seed gives the same layers and numbers whether or not the model `is_plain`."""

    def __init__(self, seed, folder, is_plain=False):
        self.random = np.random.default_rng(seed)
        self.folder, self.is_plain = folder, is_plain
        self.graph, self.functions, self.feeds = [], {}, {}
        self.layers, self.weights, self.fetches = [], [], []
        self.flags = self.pick(*FLAGS)
        is_double = self.chance(0.25)
        self.dtype = "float64" if is_double or is_plain else "float32"
        self.storage = self.pick("constant", "constant", "feed", "variable")
        self.hides_batch = self.chance(0.4)
        families = [self.build_images, self.build_recurrence, self.build_tokens, self.build_tree]
        families += [self.build_large_image, self.build_rectifiers]
        self.finish(*families[seed % len(families)]())

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def draw(self, shape, scale=1.0, mean=0.0):
        return self.random.normal(mean, scale, shape).astype(np.float32).astype(self.dtype)

    def feed(self, values, batch_axis=None):
        name = f"x{len(self.feeds)}"
        shape = list(values.shape)
        if self.hides_batch and batch_axis is not None:
            shape[batch_axis] = "batch"
        self.graph.append(placeholder(name, shape, self.dtype))
        self.feeds[name] = values
        return Tensor(name, values.shape)

    def weight(self, shape, terms=1, mean=0.0):
        values = self.draw(shape, terms**-0.5, mean)
        name = f"w{len(self.weights)}"
        if self.is_plain or self.storage == "feed":
            name = self.feed(values).name
        else:
            np.save(self.folder / f"{name}.npy", values)
            stored = op("Const", file=f"{name}.npy")
            kind = "variable" if self.storage == "variable" else "Identity"
            self.graph.append(node(name, kind, stored))
        self.weights.append(name)
        return name

    def add(self, shape, kind, *inputs, **attrs):
        name = f"n{len(self.layers)}"
        inputs = [x.name if isinstance(x, Tensor) else x for x in inputs]
        self.graph.append(node(name, kind, *inputs, **attrs))
        self.layers.append(Tensor(name, tuple(shape)))
        return self.layers[-1]

    def stack(self, x, layers, count):
        for _ in range(count):
            x = self.pick(*layers)(x)
        return x

    # Layers for any rank.

    def activate(self, x):
        return self.add(x.shape, self.pick("Relu", "Relu", "Relu6", "Tanh", "Sigmoid", "Elu"), x)

    def shift(self, x):
        if self.chance(0.5):
            x = self.add(x.shape, "Mul", x, self.weight(x.shape[-1:], 16, 1))
        return self.add(x.shape, self.pick("AddV2", "Sub"), x, self.weight(x.shape[-1:], 16))

    def dense(self, x, units=None):
        units = units or self.pick(3, 10, 64, 65, 128, 200)
        is_turned = self.chance(0.3)
        matrix = self.weight((x.shape[-1], units)[:: -1 if is_turned else 1], x.shape[-1])
        return self.add((*x.shape[:-1], units), "BatchMatMulV2", x, matrix, adj_y=is_turned)

    def skip(self, x):
        same = self.pick(*(y for y in [*self.layers, x] if y.shape == x.shape))
        return self.add(x.shape, self.pick("AddV2", "AddV2", "Mul"), same, x)

    def join(self, x):
        others = [y for y in [*self.layers, x] if y.shape[:-1] == x.shape[:-1]]
        other = self.pick(*others)
        return self.add((*x.shape[:-1], x.shape[-1] + other.shape[-1]), "ConcatV2", x, other, -1)

    def crop(self, x):
        axis = self.random.integers(1, len(x.shape))
        start, step = self.pick((0, 2), (1, 1), (-1, -1), (-2, -2))
        size = len(range(x.shape[axis])[start::step])
        shape = (*x.shape[:axis], size, *x.shape[axis + 1 :])
        return self.add(shape, "index", x, at=":, " * axis + f"{start}::{step}") if size else x

    def turn(self, x):
        order = [0, *(1 + self.random.permutation(len(x.shape) - 1)).tolist()]
        return self.add([x.shape[axis] for axis in order], "Transpose", x, order)

    def normalize(self, x):
        centred = self.add(x.shape, "Sub", x, op("Mean", x.name, -1, keep_dims=True))
        variance = op("Mean", op("Square", centred.name), -1, keep_dims=True)
        return self.add(x.shape, "Mul", centred, op("Rsqrt", op("AddV2", variance, 0.1)))

    def softmax(self, x):
        return self.add(x.shape, self.pick("Softmax", "LogSoftmax"), x)

    # Images.

    def slide(self, x, taps, strides, dilation=1):
        """The result's leading sizes, and the attributes of the op."""
        spans = [(size - 1) * dilation + 1 for size in taps]
        is_same = self.chance(0.6) or any(np.greater(spans, x.shape[1:3]))
        sizes = [
            (size - (1 if is_same else span)) // stride + 1
            for size, span, stride in zip(x.shape[1:3], spans, strides, strict=True)
        ]
        attrs = {"strides": [1, *strides, 1], "padding": "SAME" if is_same else "VALID"}
        return (x.shape[0], *sizes), attrs

    def filter(self, x, kind, taps, inputs, outputs, channels):
        stride, dilation = self.pick((1, 1), (1, 1), (1, 1), (2, 1), (1, 2))
        sizes, attrs = self.slide(x, taps, [stride] * 2, dilation)
        if np.prod(sizes) * channels > MAX_ELEMENTS:
            return x
        terms = np.prod(taps) * (inputs if kind == "Conv2D" else 1)
        weights = self.weight((*taps, inputs, outputs), terms)
        dilations = [1, dilation, dilation, 1]
        y = self.add((*sizes, channels), kind, x, weights, dilations=dilations, **attrs)
        y = self.shift(y) if self.chance(0.6) else y
        return self.activate(y) if self.chance(0.7) else y

    def convolve(self, x, taps=None, outputs=None):
        taps = taps or self.pick((3, 3), (3, 3), (3, 3), (1, 1), (5, 5), (2, 3))
        outputs = outputs or self.pick(*CHANNELS)
        groups = 2 if x.shape[3] % 2 == outputs % 2 == 0 and self.chance(0.1) else 1
        return self.filter(x, "Conv2D", taps, x.shape[3] // groups, outputs, outputs)

    def depthwise(self, x):
        taps, multiplier = self.pick((3, 3), (3, 3), (5, 5), (1, 4)), self.pick(1, 1, 1, 2, 3)
        inputs = x.shape[3]
        return self.filter(
            x, "DepthwiseConv2dNative", taps, inputs, multiplier, inputs * multiplier
        )

    def pool(self, x):
        window, strides = self.pick(*[((2, 2), (2, 2))] * 2, ((3, 3), (2, 2)), ((3, 2), (1, 3)))
        sizes, attrs = self.slide(x, window, strides)
        kind = self.pick("MaxPool", "MaxPool", "MaxPool", "AvgPool")
        return self.add((*sizes, x.shape[3]), kind, x, ksize=[1, *window, 1], **attrs)

    def pad(self, x):
        widths = [[0, 0], *self.random.integers(3, size=(2, 2)).tolist(), [0, self.pick(0, 0, 3)]]
        shape = np.add(x.shape, np.sum(widths, 1)).tolist()
        return self.add(shape, "PadV2", x, widths, self.pick(0, 0, 0.5))

    def bottleneck(self, x):
        return self.convolve(self.depthwise(self.convolve(x, (1, 1))), (1, 1))

    def build_images(self):
        batch, *sides = self.pick((1, 75, 61), (2, 56, 56), (1, 90, 100), (5, 19, 22), (37, 12, 9))
        x = self.feed(self.draw((batch, *sides, self.pick(*CHANNELS[:8]))), 0)
        layers = [self.convolve, self.bottleneck, lambda y: self.pool(self.convolve(y))] * 2
        layers += [self.depthwise, self.pool, self.pad, self.skip, self.join, self.crop]
        y = self.stack(x, layers, 4)
        features = int(np.prod(y.shape[1:]))
        if features < 5000 and self.chance(0.6):
            y = self.dense(self.add((batch, features), "Reshape", y, [-1, features]))
        return x, y

    def build_large_image(self):
        """One that goes through its stencil in bands."""
        x = self.feed(self.draw((*self.pick((1, 90, 100), (2, 71, 58), (1, 150, 47)), 8)), 0)
        y = self.convolve(x, self.pick((1, 1), (1, 1), (3, 3)), self.pick(40, 48, 61))
        y = self.stack(y, [self.pad, self.activate, self.crop], self.pick(0, 0, 1))
        y = self.pick(self.depthwise, self.depthwise, self.pool)(y)
        return x, self.stack(self.convolve(y, (1, 1)), [self.skip, self.join, self.depthwise], 1)

    # Rows of features.

    def build_rectifiers(self):
        """Large products in which one factor is mostly zeros."""
        x = y = self.feed(self.draw((self.pick(1, 150, 257, 300), self.pick(70, 256))), 0)
        for _ in range(2):
            y = self.dense(y, self.pick(320, 515, 700))
            y = self.add(y.shape, "Relu", op("Sub", y.name, self.pick(0, 0.5)))
        return x, self.stack(self.dense(y, 200), [self.join, self.softmax, self.crop], 1)

    def attend(self, x):
        batch, length, _ = x.shape
        heads, size = self.pick((2, 32), (4, 16), (3, 7), (12, 8))

        def split():
            parts = op("Reshape", self.dense(x, heads * size).name, [-1, length, heads, size])
            return op("Transpose", parts, [0, 2, 1, 3])

        scores = op("Mul", op("BatchMatMulV2", split(), split(), adj_y=True), size**-0.5)
        shares = self.add((batch, heads, length, length), "Softmax", scores)
        mixed = op("Transpose", op("BatchMatMulV2", shares.name, split()), [0, 2, 1, 3])
        return self.add((batch, length, heads * size), "Reshape", mixed, [-1, length, heads * size])

    def expand(self, x):
        return self.dense(self.activate(self.shift(self.dense(x, self.pick(256, 515)))))

    def build_tokens(self):
        sizes = self.pick((1, 1), (1, 128), (3, 50), (8, 64), (37, 13), (2, 197))
        x = self.feed(self.draw((*sizes, self.pick(5, 12, 64, 100, 128))), 0)
        layers = [self.attend, self.expand, self.normalize] * 2
        layers += [self.dense, self.softmax, self.skip, self.shift, self.join, self.crop, self.turn]
        return x, self.stack(x, layers, 5)

    def build_tree(self):
        """Levels of slices and concatenations, with a batch along the last axis."""
        columns = self.pick(256, 2048, 384, 250)
        x = self.feed(self.draw((self.pick(64, 96), self.pick(1, 3), columns)))
        y = self.activate(x)
        for _ in range(4):
            rows = self.pick(y.shape[0] // 2, y.shape[0] - 1)
            shape = (rows, *y.shape[1:])
            top, bottom = (op("index", y.name, at=at) for at in (f":{rows}", f"-{rows}:"))
            level = self.add(shape, "Mul", op("Sigmoid", top), bottom)
            rest = self.add(shape, self.pick("Sub", "Maximum"), level, top)
            if self.chance(0.7):
                level = self.add((2 * rows, *shape[1:]), "ConcatV2", level, rest, 0)
            y = self.stack(level, [self.activate, self.skip, self.shift], self.pick(0, 0, 1))
        return x, self.stack(y, [self.softmax, self.dense, self.turn, self.normalize], 1)

    # Loops.

    def describe_cell(self, inputs, units):
        """The statements of a round, which turn `row` and `h` into `h` and `y`."""
        gates = self.pick(1, 2, 4)
        if self.chance(0.5):
            matrix = self.weight((inputs + units, gates * units), inputs + units)
            sums = op("MatMul", op("ConcatV2", "row", "h", 1), matrix)
        else:
            w, u = (self.weight((size, gates * units), size) for size in (inputs, units))
            sums = op("AddV2", op("MatMul", "row", w), op("MatMul", "h", u))
        sums = op("AddV2", sums, self.weight((gates * units,), 16))
        state = op(self.pick("Tanh", "Tanh", "Relu"), "gates:0")
        for gate in range(1, gates):
            opened = op("Mul", op("Sigmoid", f"gates:{gate}"), state)
            state = op("AddV2", opened, op("Mul", "h", 0.5)) if self.chance(0.5) else opened
        head = op("MatMul", "h", self.weight((units, units), units))
        output = self.pick("h", head, op("Tanh", head), op("AddV2", head, "h"))
        body = [node("gates", "Split", 1, sums, num_split=gates), node("h", "Identity", state)]
        return [*body, node("y", "Identity", output)]

    def build_recurrence(self):
        rounds, batch = self.pick(1, 2, 3, 4), self.pick(1, 3, 16, 37, 64)
        inputs, units = self.pick(5, 32, 48), self.pick(7, 32, 64, 100)
        x = self.feed(self.draw((rounds, batch, inputs)), 1)
        if self.chance(0.5):
            self.graph[-1]["attrs"]["shape"][0] = None
        start = self.feed(self.draw((batch, units)), 0)
        length = op("dim", x.name, 0)
        place = self.pick("i", op("Sub", op("Sub", length, 1), "i"))
        body = [node("row", "index", x.name, place, at="?"), *self.describe_cell(inputs, units)]
        body += [node("ys", "append", "ys", "y"), node("total", "AddV2", "total", "y")]
        counted = [*body, node("i", "AddV2", "i", 1)]
        leave = {"if": op("GreaterEqual", "i", length), "then": [{"break": True}]}
        loop = self.pick(
            {"for": "i", "in": op("range", length), "do": body},
            {"while": op("Less", "i", length), "do": counted},
            {"while": True, "do": [*counted, leave]},
        )
        first = [node(name, "Identity", start.name) for name in ("h", "total")]
        first += [node("ys", "list"), node("i", "Const", dtype="int32", value=0)]
        last = {"return": [op("AddV2", op("stack", "ys"), self.pick("h", "total"))]}
        steps = counted * rounds if self.is_plain else [loop]
        self.functions["layer"] = {"params": [], "body": [*first, *steps, last]}
        return x, self.add((rounds, batch, units), "layer")

    def finish(self, x, y):
        """Chooses what is fetched: results, gradients, or the variables after a step."""
        self.fetches = [y.name]
        if self.chance(0.3):
            self.fetches.append(self.pick(*self.layers).name)
        if self.storage == "constant" and self.chance(0.8):
            return
        loss = op("Sum", op("Square", op("Sin", y.name)))
        if self.chance(0.15):
            loss = op("Sum", op("Sin", op("gradients", loss, x.name)))
        sources = [x.name, *self.weights]
        self.graph.append(node("d", "gradients", loss, *sources))
        self.fetches.append("d:0")
        for number, name in enumerate(self.weights, 1):
            updates = self.storage == "variable" and not self.is_plain
            kind = "assign_sub" if updates else "Sub"
            self.graph.append(node(f"new_{name}", kind, name, f"d:{number}"))
            self.fetches.append(f"new_{name}")

    def describe(self):
        kept = [layer.name for layer in self.layers] if self.is_plain else []
        entries = {"run": entry(self.feeds, [*self.fetches, *kept])}
        return program(self.graph, entries, functions=self.functions)

    def run(self, library, threads):
        with Session(library, threads=threads) as session:
            if "init" in session.entries:
                session.run("init")
            return session.run("run", *self.feeds.values())[: len(self.fetches)]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_model(seed, tmp_path):
    model, plain = Model(seed, tmp_path), Model(seed, tmp_path, is_plain=True)
    library = compile_program(model.describe(), *model.flags, folder=tmp_path)
    wanted = plain.run(compile_program(plain.describe()), 1)
    results = zip(model.fetches, model.run(library, 1), model.run(library, 3), wanted, strict=True)
    tolerance = 1e-4 if model.dtype == "float32" else 1e-11
    for name, alone, shared, want in results:
        np.testing.assert_array_equal(alone, shared, name)
        np.testing.assert_allclose(alone, want, 0, tolerance * np.abs(want).max(), err_msg=name)
