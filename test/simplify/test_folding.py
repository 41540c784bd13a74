"""An op on constants, which folds, gives the same bits as on feeds, which generated code takes."""

import numpy as np
import pytest

from harness import constant, entry, load, node, op, placeholder, program

COMMON = "AddV2 Sub Mul Maximum Minimum Equal NotEqual Less LessEqual Greater GreaterEqual"
FLOAT_BINARY = f"{COMMON} RealDiv FloorMod".split()
INTEGER_BINARY = f"{COMMON} FloorDiv FloorMod".split()
CASTS = ["bool", "int8", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64"]


def awkward_values(dtype):
    if np.issubdtype(dtype, np.floating):
        # Small enough that no quotient is subnormal, which would keep the op from folding.
        limit = np.finfo(dtype).max / 64
        return [0, 0.1, -0.5, 1.5, 2.5, -7.3, 300.9, limit, -limit, np.inf, -np.inf, np.nan]
    limits = np.iinfo(dtype)
    negatives = [-1, -7, limits.min] if limits.min else []
    return [0, 1, 2, 7, 100, limits.max - 1, limits.max, *negatives]


def describe(dtype, x, y, divisor):
    """Operands by name; `x` and `y` are square."""
    is_float = np.issubdtype(dtype, np.floating)
    results = {
        kind: op(kind, x, divisor if kind.startswith("Floor") and not is_float else y)
        for kind in (FLOAT_BINARY if is_float else INTEGER_BINARY)
    }
    unary = "Neg Abs Floor Ceil Round Sqrt" if is_float else "Neg Abs"
    if not np.issubdtype(dtype, np.unsignedinteger):
        results |= {kind: op(kind, x) for kind in unary.split()}
    results |= {f"to_{target}": op("Cast", x, DstT=target) for target in CASTS}
    reductions = "Max Min" if is_float else "Max Min Sum Prod"
    results |= {kind: op(kind, op("index", x, at=":, :5"), 1) for kind in reductions.split()}
    return results | {
        "select": op("SelectV2", op("Less", x, y), y, x),
        "transpose": op("Transpose", x, [1, 0]),
        "slice": op("index", op("AddV2", x, y), at="1::3, ::-2"),
        "pad": op("Pad", x, [[1, 0], [0, 2]]),
        "concat": op("ConcatV2", x, y, 1),
        "gather": op("GatherV2", x, [[3, 0], [3, 5]], 1),
    }


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64", "uint32"])
def test_folding_matches_generated_code(dtype):
    values = np.array(awkward_values(dtype), dtype)
    x, y = np.meshgrid(values, values)
    arrays = {"x": x, "y": y, "divisor": np.where(y == 0, values[3], y)}
    graph = [placeholder(name, array.shape, dtype) for name, array in arrays.items()]
    entries = {}
    for mode, operands in {"fed": list(arrays), "folded": map(constant, arrays.values())}.items():
        results = describe(dtype, *operands)
        graph += [node(f"{mode}/{name}", "Identity", value) for name, value in results.items()]
        entries[mode] = entry(list(arrays), [f"{mode}/{name}" for name in results])

    with load(program(graph, entries)) as session:
        fed, folded = (session.run(mode, *arrays.values()) for mode in entries)
    for name, expected, actual in zip(results, fed, folded, strict=True):
        np.testing.assert_array_equal(actual, expected, err_msg=name, strict=True)
