"""Convolutions and their gradients on the GPU, and other sums of windows that overlap."""

import dataclasses

import numpy as np
import pytest

from harness import entry, gpu, node, op, placeholder, program


def whole_numbers(*shape):
    """Their products and sums are exact in every type."""
    return np.random.default_rng(shape).integers(-2, 3, shape).astype(np.float32)


@dataclasses.dataclass
class Convolution:
    image: tuple
    filter: tuple
    strides: tuple = (1, 1)
    padding: str = "SAME"
    dilations: tuple = (1, 1)
    depthwise: bool = False

    def slide(self):
        """The padding of each spatial axis, and how many windows it has."""
        sizes = zip(self.image[1:-1], self.filter, self.strides, self.dilations, strict=False)
        for size, taps, stride, dilation in sizes:
            span = (taps - 1) * dilation + 1
            count = -(-size // stride) if self.padding == "SAME" else (size - span) // stride + 1
            total = max((count - 1) * stride + span - size, 0)
            yield (total // 2, total - total // 2), count

    def compute(self, x, w):
        """The result, a cotangent for it, and the two gradients."""
        pads, counts = zip(*self.slide(), strict=True)
        groups = x.shape[-1] if self.depthwise else x.shape[-1] // w.shape[-2]
        outputs = w.shape[-1] if self.depthwise else w.shape[-1] // groups
        inputs = x.shape[-1] // groups
        padded = np.pad(x, [(0, 0), *pads, (0, 0)])
        padded = padded.reshape(*padded.shape[:-1], groups, inputs)
        taps = w.reshape(*w.shape[:-2], inputs, groups, outputs)
        dy = whole_numbers(len(x), *counts, groups, outputs)
        y, dx, dw = np.zeros_like(dy), np.zeros_like(padded), np.zeros_like(taps)
        for tap in np.ndindex(w.shape[:-2]):
            places = zip(tap, self.dilations, self.strides, counts, strict=True)
            seen = (slice(None), *(slice(j * d, j * d + n * s, s) for j, d, s, n in places))
            y += np.einsum("...gi,igo->...go", padded[seen], taps[tap])
            dx[seen] += np.einsum("...go,igo->...gi", dy, taps[tap])
            rows = padded[seen].reshape(-1, groups, inputs), dy.reshape(-1, groups, outputs)
            dw[tap] = np.einsum("ngi,ngo->igo", *rows)
        crop = [slice(pad[0], pad[0] + size) for pad, size in zip(pads, x.shape[1:], strict=False)]
        shape = (len(x), *counts, groups * outputs)
        dx = dx[(slice(None), *crop)].reshape(x.shape)
        return y.reshape(shape), dy.reshape(shape), dx, dw.reshape(w.shape)

    def build(self, name, dtype, image, filter):
        """Statements for the result and its gradients, with the given shapes of feeds."""
        x, w, dy = (f"{name}_{feed}" for feed in ("x", "w", "dy"))
        kind = "DepthwiseConv2dNative" if self.depthwise else f"Conv{len(self.strides)}D"
        options = {"strides": [1, *self.strides, 1], "dilations": [1, *self.dilations, 1]}
        y = node(name, kind, x, w, padding=self.padding, **options)
        weighted = op("Mul", name, op("Reshape", dy, op("Shape", name)))
        gradients = node([f"{name}_dx", f"{name}_dw"], "gradients", weighted, x, w)
        feeds = [placeholder(x, image, dtype), placeholder(w, filter, dtype)]
        graph = [*feeds, placeholder(dy, [None], dtype), y, gradients]
        return graph, entry([x, w, dy], [name, *gradients["name"]])

    def check(self, session, name, dtype="float32"):
        x, w = whole_numbers(*self.image), whole_numbers(*self.filter)
        y, dy, dx, dw = self.compute(x, w)
        results = session.run(name, *(feed.astype(dtype) for feed in (x, w, dy.ravel())))
        for what, result, expected in zip(("y", "dx", "dw"), results, (y, dx, dw), strict=True):
            np.testing.assert_array_equal(
                result, expected.astype(dtype), strict=True, err_msg=f"{what} of {name}"
            )


TILED = {
    "same": Convolution((2, 9, 8, 16), (3, 3, 16, 24)),
    "valid": Convolution((6, 12, 12, 32), (3, 3, 32, 32), padding="VALID"),
    "one_channel": Convolution((3, 28, 28, 1), (5, 5, 1, 32), padding="VALID"),
    "odd_channels": Convolution((2, 7, 9, 17), (2, 3, 17, 19)),
    "strided": Convolution((2, 11, 10, 16), (3, 5, 16, 16), (2, 2)),
    "grouped": Convolution((2, 6, 7, 32), (3, 3, 16, 48)),
}
OTHERS = {
    "rest_unseen": Convolution((2, 12, 13, 8), (4, 3, 8, 16), (3, 2), "VALID"),
    "one_axis_apart": Convolution((2, 10, 9, 3), (2, 3, 3, 5), (3, 1)),
    "dilated": Convolution((2, 9, 11, 16), (3, 2, 16, 16), dilations=(2, 3)),
    "strided_and_dilated": Convolution((1, 17, 19, 3), (3, 5, 3, 4), (2, 4), dilations=(4, 2)),
    "without_phases": Convolution((1, 17, 19, 3), (3, 4, 3, 4), (2, 3), dilations=(3, 2)),
    "depthwise": Convolution((2, 8, 9, 6), (3, 3, 6, 1), depthwise=True),
    "multiplied": Convolution((2, 8, 9, 3), (3, 3, 3, 2), (2, 2), depthwise=True),
    "one_axis": Convolution((2, 1, 40, 16), (1, 5, 16, 16), (1, 2)),
    "three_axes": Convolution((1, 5, 6, 7, 8), (3, 2, 3, 8, 16), (2, 1, 2), dilations=(1, 1, 1)),
}


def convolutions(cases, dtype="float32", shapes=lambda case: (case.image, case.filter)):
    built = {name: case.build(name, dtype, *shapes(case)) for name, case in cases.items()}
    graph = [statement for statements, _ in built.values() for statement in statements]
    return program(graph, {name: its_entry for name, (_, its_entry) in built.items()})


@pytest.mark.parametrize(
    ("dtype", "flags"), [("float32", []), ("float32", ["--tf32"]), ("float16", [])]
)
def test_tiled_convolutions(dtype, flags):
    with gpu.load(convolutions(TILED, dtype), *flags) as session:
        for name, case in TILED.items():
            case.check(session, name, dtype)


def test_other_windows():
    with gpu.load(convolutions(OTHERS)) as session:
        for name, case in OTHERS.items():
            case.check(session, name)


@pytest.mark.parametrize("strides", [(1, 1), (2, 3)])
def test_run_time_sizes(strides):
    case = Convolution((), (), strides)
    source = convolutions({"any": case}, shapes=lambda _: ([None] * 3 + [16], [None, None, 16, 20]))
    sizes = [((2, 7, 9), (3, 4)), ((1, 1, 1), (1, 1)), ((0, 4, 4), (2, 2)), ((3, 2, 30), (5, 2))]
    with gpu.load(source) as session:
        for image, window in sizes:
            sized = dataclasses.replace(case, image=(*image, 16), filter=(*window, 16, 20))
            sized.check(session, "any")


@pytest.mark.parametrize(
    ("dtype", "flags"), [("float32", []), ("float32", ["--tf32"]), ("float16", [])]
)
def test_large_convolutions_do_not_spill(dtype, flags):
    cases = {
        "first": Convolution((64, 224, 224, 3), (7, 7, 3, 64), (2, 2)),
        "later": Convolution((None, 28, 28, 256), (3, 3, 256, 256)),
        "any": Convolution((None, None, None, None), (None, None, 64, 64)),
    }
    assert not gpu.spilling_products(gpu.compile_program(convolutions(cases, dtype), *flags))


@pytest.mark.parametrize("declared", [(2, 9, 10, 3), (None, None, None, 3)])
@pytest.mark.parametrize("kind", ["MaxPool", "AvgPool"])
def test_the_gradient_of_pooling_that_overlaps(kind, declared):
    options = {"ksize": [1, 4, 2, 1], "strides": [1, 2, 1, 1], "padding": "VALID"}
    graph = [placeholder("x", declared), placeholder("dy", [2, 3, 9, 3])]
    graph.append(node("dx", "gradients", op("Mul", op(kind, "x", **options), "dy"), "x"))
    x = np.random.default_rng(1).permutation(540).reshape(2, 9, 10, 3).astype(np.float32)
    dy = whole_numbers(2, 3, 9, 3)
    expected = np.zeros_like(x)
    for i, j in np.ndindex(3, 9):
        window = np.s_[:, 2 * i : 2 * i + 4, j : j + 2]
        winners = x[window] == x[window].max((1, 2), keepdims=True)
        expected[window] += dy[:, i, j, None, None] * (winners if kind == "MaxPool" else 1 / 8)
    with gpu.load(program(graph, {"run": entry(["x", "dy"], ["dx"])})) as session:
        np.testing.assert_array_equal(session.run("run", x, dy)[0], expected)
