"""Elementwise math, logic, casts and activations against NumPy."""

import math

import numpy as np
from op_cases import Case, Fails, Generator, Sized, f32, i32, i64, make_test

random = Generator(1)
SPECIAL = [0, -0.0, 1e-6, -1e-6, 0.3, 0.5, -0.5, 0.999, 1, -1, 1.5, 2.5, -2.5, 7, -20, 89, -89]
SPECIAL += [1000, np.inf, -np.inf, np.nan]

FUNCTIONS = {
    "Neg": np.negative,
    "Abs": np.abs,
    "Sign": np.sign,
    "Square": np.square,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Round": np.round,
    "Rint": np.rint,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": np.reciprocal,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Erf": np.vectorize(math.erf),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "LeakyRelu": lambda x: np.where(x > 0, x, x * float(np.float32(0.2))),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Selu": lambda x: 1.0507009873554805 * np.where(x < 0, 1.6732632423543772 * np.expm1(x), x),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + np.abs(x)),
}

ARITHMETIC = {
    "AddV2": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "SquaredDifference": lambda x, y: (x - y) ** 2,
    "FloorDiv": np.floor_divide,
    "FloorMod": np.mod,
    "TruncateDiv": lambda x, y: np.trunc(x / y).astype(x.dtype),
    "TruncateMod": np.fmod,
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
}


def functions():
    for kind, function in FUNCTIONS.items():
        for dtype in ["float32", "float64"]:
            x = np.array(SPECIAL, dtype)
            yield Case(kind, [Sized(x)], function(x.astype("float64")).astype(dtype))
    for kind in ["Rsqrt", "Sigmoid", "Asinh", "Relu"]:
        x = np.array(SPECIAL, "float16")
        yield Case(kind, [x], FUNCTIONS[kind](x.astype("float64")).astype("float16"))
    for kind in ["Neg", "Abs", "Sign", "Square", "Round", "Relu", "Relu6"]:
        x = np.array([-128, -7, -1, 0, 1, 9, 127], "int8")
        yield Case(kind, [Sized(x)], FUNCTIONS[kind](x).astype("int8"))
    for kind, function in [("IsNan", np.isnan), ("IsInf", np.isinf), ("IsFinite", np.isfinite)]:
        yield Case(kind, [f32(SPECIAL)], function(f32(SPECIAL)))
    huge = f32([3e38, -3e38, 1e20])
    yield Case("Asinh", [Sized(huge)], np.arcsinh(huge))
    yield Case("Acosh", [Sized(huge)], np.arccosh(huge))


def arithmetic():
    for kind, function in ARITHMETIC.items():
        for dtype in ["float32", "int32"]:
            x, y = np.array([[-7], [-6], [0], [2], [7]], dtype), np.array([-3, -1, 2, 7], dtype)
            yield Case(kind, [Sized(x), Sized(y)], function(x, y))
    x, y = np.array([0, 7, 200, 255], "uint8"), np.array([200, 2, 3, 128], "uint8")
    for kind in ["Sub", "FloorDiv", "FloorMod", "Maximum", "Less"]:
        yield Case(kind, [Sized(x), Sized(y)], ARITHMETIC[kind](x, y))
    yield Case("BitwiseAnd", [x, y], x & y)
    yield Case("BitwiseOr", [x, y], x | y)
    yield Case("BitwiseXor", [x, y], x ^ y)
    yield Case("Invert", [x], ~x)
    yield Case("LeftShift", [x, 2], x << 2)
    yield Case("RightShift", [i32([-8, 8]), 2], i32([-2, 2]))
    yield Case("Div", [i32([-7, 7]), 2], i32([-3, 3]))
    yield Case("RealDiv", [f32([1, -1, 0]), 0], f32([np.inf, -np.inf, np.nan]))
    yield Case(
        "Atan2",
        [f32([1, -1, 0]), f32([-2, 3, -1])],
        np.arctan2(f32([1, -1, 0]), [-2, 3, -1], dtype="float32"),
    )
    yield Case("Pow", [f32([2, -2, 0, 4]), f32([3, 3, 0, -0.5])], f32([8, -8, 1, 0.5]))
    yield Case("Pow", [i64([3, -2, 0, -1]), i64([39, 5, 0, 2**62 + 1])], i64([3**39, -32, 1, -1]))
    yield Case("Pow", [i32([3, -2]), 5], i32([243, -32]))
    yield Case("Pow", [i32([3, 2]), i32([1, -1])], Fails("negative power"))
    terms = [random.floats(3, 4) for _ in range(3)]
    yield Case("AddN", terms, sum(terms))
    yield Case("AddN", [terms[0], terms[1][:1]], Fails("[3, 4] and [1, 4] must be equal"))
    yield Case("ClipByValue", [terms[0], -0.5, f32(0.25)], np.clip(terms[0], -0.5, 0.25))


def zeros_that_win():
    x, y = f32([0, 0, 0, 2]), f32([0, np.inf, -1, 4])
    yield Case("DivNoNan", [y, x], f32([0, 0, 0, 2]))
    yield Case("MulNoNan", [y, x], f32([0, 0, 0, 8]))
    yield Case("Xdivy", [x, y], f32([0, 0, 0, 0.5]))
    yield Case("Xlogy", [x, y], f32([0, 0, 0, 2 * np.log(4)]))
    yield Case("Xlog1py", [x, y], f32([0, 0, 0, 2 * np.log(5)]))


def division_by_zero():
    for kind in ["Div", "FloorDiv", "FloorMod", "Mod", "TruncateDiv"]:
        yield Case(kind, [i32([4, 5]), i32([1, 0])], Fails("division by zero"))
    yield Case("FloorDiv", [4, 0], Fails("division by zero"))
    yield Case("Reciprocal", [i32([1, 0])], Fails("division by zero"))
    yield Case("FloorDiv", [i32([]), 0], i32([]))
    yield Case("FloorDiv", [i32([-(2**31)]), i32([-1])], i32([-(2**31)]))
    yield Case("FloorMod", [i32([-(2**31)]), i32([-1])], i32([0]))


def broadcasting():
    shapes = [((3, 1), (1, 4)), ((2, 3, 4), (4,)), ((), (2, 2)), ((1,), (0,)), ((2, 0), (2, 1))]
    for left, right in shapes:
        x, y = random.floats(*left), random.floats(*right)
        yield Case("Sub", [x, y], x - y)
        yield Case("Sub", [Sized(x), y], x - y)
    yield Case("Sub", [random.floats(2, 3), random.floats(4)], Fails("[2, 3] and [4] do not"))
    yield Case("Sub", [Sized(random.floats(3)), random.floats(0)], Fails("[3] and [0] do not"))
    x, bias = random.floats(2, 3, 3), random.floats(3)
    yield Case("BiasAdd", [x, bias], x + bias)
    yield Case("BiasAdd", [x, bias], x + bias[:, None], data_format="NCHW")
    yield Case("BiasAdd", [x, bias[:1]], Fails("3 channels but 1 biases"))


def logic():
    p, q = random.bools(3, 1), random.bools(4)
    yield Case("LogicalAnd", [p, q], p & q)
    yield Case("LogicalOr", [p, q], p | q)
    yield Case("LogicalNot", [q], ~q)
    yield Case("Equal", [p, q], p == q)
    yield Case("Equal", [[1, 2], [1, 2, 3]], np.False_, incompatible_shape_error=False)
    x, y = random.floats(4, 4), random.floats(4, 4)
    yield Case("Select", [q, x, y], np.where(q[:, None], x, y))
    yield Case("Select", [x > y, x, y], np.maximum(x, y))
    yield Case("Select", [np.False_, x, y], y)
    yield Case("SelectV2", [q, x, y[:, :1].copy()], np.where(q, x, y[:, :1]))


def casts():
    yield Case("Cast", [f32([-2.7, 0.9, 300])], i32([-2, 0, 300]), DstT="int32")
    yield Case("Cast", [i32([-1, 256, 300])], np.array([255, 0, 44], "uint8"), DstT="uint8")
    yield Case("Cast", [f32([0, 0.1, np.nan])], np.array([False, True, True]), DstT="bool")
    yield Case("Cast", [np.array([True, False])], f32([1, 0]), DstT="float32")
    almost_two = np.array([2 - 1e-12, np.nan])
    yield Case("Cast", [almost_two], f32([2, np.nan]), DstT="bfloat16")
    yield Case("Cast", [almost_two], f32([2 - 2**-7, np.nan]), DstT="bfloat16", Truncate=True)


def softmaxes():
    for shape in [(5,), random.shape(3), (0, 3), (3, 0)]:
        x = random.floats(*shape) + 1000
        shifted = x.astype("float64") - 1000
        logs = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
        yield Case("Softmax", [x], f32(np.exp(logs)))
        yield Case("LogSoftmax", [x], f32(logs))
    yield Case("Softmax", [f32([0, -np.inf, 0])], f32([0.5, 0, 0.5]))


def losses():
    logits, labels = random.floats(6, 5), random.integers(0, 5, 6)
    hot = np.eye(5, dtype="float32")[labels]
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    expected = (-np.log((chances * hot).sum(1)), chances - hot)
    yield Case("SoftmaxCrossEntropyWithLogits", [logits, hot], expected)
    sparse = "SparseSoftmaxCrossEntropyWithLogits"
    yield Case(sparse, [logits, labels], expected)
    yield Case(sparse, [f32([[0, -np.inf]]), i64([0])], (f32([0]), f32([[0, 0]])))
    yield Case(sparse, [logits, i32([0, 1, 5, 0, -1, 0])], Fails("label 5 is not in [0, 5)"))
    yield Case(sparse, [logits, labels[:2]], Fails("6 rows of logits but 2 labels"))
    yield Case("L2Loss", [logits], f32((logits**2).sum() / 2))


with np.errstate(all="ignore"):
    test_function = make_test([*functions(), *casts()])
    test_arithmetic = make_test([*arithmetic(), *zeros_that_win(), *division_by_zero()])
    test_broadcasting = make_test([*broadcasting(), *logic()])
    test_softmax = make_test([*softmaxes(), *losses()])
