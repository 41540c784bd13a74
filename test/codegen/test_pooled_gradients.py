"""The gradients of a max-pooled convolution, which skip pooling's zeros, against plain NumPy."""

from dataclasses import dataclass

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program, run_ingot, write_program


@dataclass
class Case:
    image: tuple
    taps: tuple
    outputs: int
    window: tuple = (2, 2)
    window_stride: tuple = (2, 2)
    stride: int = 1
    dilation: int = 1
    padding: str = "VALID"
    window_padding: str = "VALID"
    dtype: str = "float32"


CASES = [
    Case((12, 12, 32), (3, 3), 64),
    Case((28, 28, 1), (5, 5), 32),
    Case((13, 10, 19), (3, 3), 37, padding="SAME"),
    Case((9, 11, 12), (2, 3), 70, dtype="float64"),
    Case((16, 15, 3), (5, 5), 11, window=(3, 3), window_stride=(3, 3)),
    Case((15, 15, 16), (3, 3), 129, window=(3, 3)),
    Case((21, 21, 9), (3, 3), 24, stride=2),
    Case((14, 14, 24), (3, 3), 33, dilation=2, window_stride=(3, 2)),
    Case((1, 700, 17), (1, 5), 20, window=(1, 4), window_stride=(1, 4)),
    Case((56, 30, 1), (3, 30), 40, window=(54, 1), window_stride=(1, 1)),
    Case((50, 66, 8), (3, 3), 17),
    Case((6, 6, 203), (1, 1), 65),
    Case((6, 6, 90), (3, 3), 131),
    Case((9, 9, 16), (3, 3), 48, window_padding="SAME"),
    Case((9, 10, 24), (3, 3), 64, window=(3, 3), window_padding="SAME"),
]


def find_margins(sizes, spans, strides, padding):
    """Those of an image, by TensorFlow's rule."""
    totals = [
        max((-(-size // stride) - 1) * stride + span - size, 0) if padding == "SAME" else 0
        for size, span, stride in zip(sizes, spans, strides, strict=True)
    ]
    return [(0, 0), *((total // 2, total - total // 2) for total in totals), (0, 0)]


def crop(x, margins):
    return x[tuple(slice(a, size - b) for (a, b), size in zip(margins, x.shape, strict=True))]


def slide(x, sizes, strides, dilation=1):
    """For each place of a window, a view of `x` with that place of all windows."""
    reach = [x.shape[1 + axis] - (sizes[axis] - 1) * dilation for axis in (0, 1)]
    return [
        x[:, i * dilation :, j * dilation :][:, : reach[0] : strides[0], : reach[1] : strides[1]]
        for i, j in np.ndindex(sizes)
    ]


def differentiate(case, x, w, dy):
    spans = [(taps - 1) * case.dilation + 1 for taps in case.taps]
    margins = find_margins(x.shape[1:3], spans, [case.stride] * 2, case.padding)
    x = np.pad(x, margins)
    sliding = (case.taps, [case.stride] * 2, case.dilation)
    matrices = w.reshape(-1, *w.shape[2:])
    y = sum(view @ matrix for view, matrix in zip(slide(x, *sliding), matrices, strict=True))

    around = find_margins(y.shape[1:3], case.window, case.window_stride, case.window_padding)
    y = np.pad(y, around, constant_values=-np.inf)
    candidates = np.stack(slide(y, case.window, case.window_stride))
    passed = dy(candidates.shape[1:]) * (candidates.max(0) > 0)
    unpooled = np.zeros_like(y)
    for place, view in enumerate(slide(unpooled, case.window, case.window_stride)):
        view += passed * (candidates.argmax(0) == place)
    unpooled = crop(unpooled, around)

    dx = np.zeros_like(x)
    for view, matrix in zip(slide(dx, *sliding), matrices, strict=True):
        view += unpooled @ matrix.T
    dw = [np.tensordot(view, unpooled, ([0, 1, 2], [0, 1, 2])) for view in slide(x, *sliding)]
    return crop(dx, margins), np.reshape(dw, w.shape)


def describe(case, name, batch):
    x, w, dy = (f"{part}{name}" for part in ("x", "w", "dy"))
    y = op(
        "Conv2D",
        x,
        w,
        strides=[1, case.stride, case.stride, 1],
        dilations=[1, case.dilation, case.dilation, 1],
        padding=case.padding,
    )
    pooled = op(
        "MaxPool",
        op("Relu", y),
        ksize=[1, *case.window, 1],
        strides=[1, *case.window_stride, 1],
        padding=case.window_padding,
    )
    statements = [
        placeholder(x, [batch, *case.image], case.dtype),
        placeholder(w, [*case.taps, case.image[-1], case.outputs], case.dtype),
        placeholder(dy, [None], case.dtype),
        node(f"pooled{name}", "Identity", pooled),
        node(
            f"loss{name}", "Mul", f"pooled{name}", op("Reshape", dy, op("Shape", f"pooled{name}"))
        ),
        node([f"dx{name}", f"dw{name}"], "gradients", f"loss{name}", x, w),
    ]
    return statements, entry([x, w, dy], [f"dx{name}", f"dw{name}"])


def check(session, name, case, batch, random):
    def draw(shape):
        """Small integers, whose sums are exact in any order."""
        drawn.append(random.integers(-4, 5, shape).astype(case.dtype))
        return drawn[-1]

    drawn = []
    x = draw((batch, *case.image))
    w = draw((*case.taps, case.image[-1], case.outputs))
    wanted = differentiate(case, x, w, draw)
    for got, want in zip(session.run(name, x, w, drawn[-1].ravel()), wanted, strict=True):
        np.testing.assert_array_equal(got, want, f"{case} on {batch} images", strict=True)


def describe_all(batch):
    described = {str(i): describe(case, i, batch) for i, case in enumerate(CASES)}
    graph = [statement for statements, _ in described.values() for statement in statements]
    return program(graph, {name: own for name, (_, own) in described.items()})


@pytest.mark.parametrize("declared", [None, 1])
def test_every_case_skips_zeros(declared, tmp_path):
    source = write_program(tmp_path / "cases.json", describe_all(declared))
    entries = run_ingot("compile", source, "--emit", "plan").stdout.split("func.func")[1:]
    for case, plan in zip(CASES, entries, strict=True):
        assert "plan.pooled" in plan, case


@pytest.mark.parametrize(("cpu", "declared"), [("native", None), ("native", 1), ("x86-64", 5)])
def test_gradients_of_image_and_filter(cpu, declared):
    random = np.random.default_rng(0)
    with load(describe_all(declared), "--cpu", cpu) as session:
        for i, case in enumerate(CASES):
            for batch in [declared] if declared else [0, 1, 37]:
                check(session, str(i), case, batch, random)
