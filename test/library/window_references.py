"""Convolution and pooling of NHWC images, written for clarity."""

from collections.abc import Callable, Sequence

import numpy as np
from op_cases import Array

Padding = str | Sequence[tuple[int, int]]


def patches(
    x: Array,
    sizes: Sequence[int],
    padding: Padding,
    strides: Sequence[int],
    dilations: Sequence[int],
    filler: float,
) -> Array:
    """[batch, rows, columns, channels, window rows, window columns], in float64."""
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=True)]
    amounts = [(0, 0), (0, 0)] if isinstance(padding, str) else list(padding)
    if padding == "SAME":
        for axis, (size, span, stride) in enumerate(zip(x.shape[1:3], spans, strides, strict=True)):
            total = max(span - (size % stride or stride), 0)
            amounts[axis] = (total // 2, total - total // 2)
    padded = np.pad(x.astype("float64"), [(0, 0), *amounts, (0, 0)], constant_values=filler)
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, (1, 2))  # type: ignore[call-overload]
    return np.asarray(windows[:, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]])


def convolve(
    x: Array,
    kernel: Array,
    padding: Padding = "VALID",
    strides: Sequence[int] = (1, 1),
    dilations: Sequence[int] = (1, 1),
) -> Array:
    windows = patches(x, kernel.shape[:2], padding, strides, dilations, 0)
    return np.asarray(np.einsum("nhwcij,ijco->nhwo", windows, kernel), x.dtype)


def pool(
    x: Array,
    function: Callable[..., Array],
    sizes: Sequence[int],
    padding: Padding,
    strides: Sequence[int],
) -> Array:
    """`function` must pass over NaN, which stands for the padding."""
    return function(patches(x, sizes, padding, strides, (1, 1), np.nan), (4, 5)).astype(x.dtype)
