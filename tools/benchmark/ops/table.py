"""Ops of each family, at sizes that models use."""

from collections.abc import Callable
from functools import partial

import numpy as np
import tensorflow as tf

from harness.abi import Array

from ..peers import Value

Input = Callable[[np.random.Generator], Array]


class Op:
    def __init__(self, name: str, function: Callable[..., Value], *inputs: Input) -> None:
        self.name = name
        self.function = function
        self.inputs = inputs


def floats(*shape: int, dtype: str = "float32") -> Input:
    return lambda rng: rng.standard_normal(shape).astype(dtype)


def fractions(*shape: int) -> Input:
    return lambda rng: rng.uniform(0.01, 0.99, shape).astype(np.float32)


def integers(limit: int, *shape: int) -> Input:
    return lambda rng: rng.integers(limit, size=shape, dtype=np.int32)


def ascending(limit: int, count: int) -> Input:
    return lambda rng: np.sort(rng.integers(limit, size=count, dtype=np.int32))


def booleans(*shape: int) -> Input:
    return lambda rng: rng.random(shape) < 0.5


def coordinates(count: int, *shape: int) -> Input:
    """Distinct, and in row-major order."""

    def make(rng: np.random.Generator) -> Array:
        places = np.sort(rng.choice(int(np.prod(shape)), count, replace=False))
        return np.stack(np.unravel_index(places, shape), axis=1)

    return make


def positive_definite(size: int) -> Input:
    def make(rng: np.random.Generator) -> Array:
        root = rng.standard_normal((size, size))
        return np.asarray(root @ root.T / size + np.eye(size), np.float32)

    return make


def gradient(function: Callable[..., Value], by: int = 0) -> Callable[..., Value]:
    """Takes the function's arguments, and then the gradient of its result."""
    return lambda *inputs: tf.gradients(function(*inputs[:-1]), inputs[by], inputs[-1])


def sparse_product(indices: Value, values: Value, dense: Value) -> Value:
    return tf.sparse.sparse_dense_matmul(tf.SparseTensor(indices, values, [2000, 2000]), dense)


def fill_empty_rows(indices: Value, values: Value) -> Value:
    return tf.sparse.fill_empty_rows(tf.SparseTensor(indices, values, [2000, 2000]), 0)[0].values


def batch_norm(x: Value, scale: Value, offset: Value) -> Value:
    return tf.compat.v1.nn.fused_batch_norm(x, scale, offset)[0]


def crop(images: Value, boxes: Value, owners: Value) -> Value:
    return tf.image.crop_and_resize(images, boxes, owners, [14, 14])


MATRIX = floats(1024, 1024)
POSITIVE = fractions(1024, 1024)
LOGITS = floats(256, 1000)
FEATURES = floats(8, 56, 56, 64)
HALVED = floats(8, 28, 28, 64)
PHOTOS = fractions(4, 224, 224, 3)
TABLE = floats(50000, 64)
ROWS = floats(20000, 64)
SEED = integers(100, 2)

convolve = partial(tf.nn.conv2d, strides=1, padding="SAME")
depthwise = partial(tf.nn.depthwise_conv2d, strides=[1, 1, 1, 1], padding="SAME")
max_pool = partial(tf.nn.max_pool2d, ksize=3, strides=2, padding="SAME")
average_pool = partial(tf.nn.avg_pool2d, ksize=3, strides=2, padding="SAME")
enlarge = partial(tf.image.resize, size=[56, 56])

OPS = {
    "elementwise": [
        Op("AddV2", tf.add, MATRIX, MATRIX),
        Op("Mul, broadcast", tf.multiply, PHOTOS, floats(3)),
        Op("Exp", tf.exp, MATRIX),
        Op("Exp, float64", tf.exp, floats(1024, 1024, dtype="float64")),
        Op("Log", tf.math.log, POSITIVE),
        Op("Tanh", tf.tanh, MATRIX),
        Op("Sigmoid", tf.sigmoid, MATRIX),
        Op("Softplus", tf.nn.softplus, MATRIX),
        Op("Erf", tf.math.erf, MATRIX),
        Op("Sin", tf.sin, MATRIX),
        Op("Pow", tf.pow, POSITIVE, MATRIX),
        Op("Lgamma", tf.math.lgamma, fractions(256, 256)),
        Op("FloorMod", lambda x, y: x % (y + 1), integers(10**6, 10**6), integers(999, 10**6)),
        Op("SelectV2", tf.where, booleans(1024, 1024), MATRIX, MATRIX),
        Op("Cast to float16", partial(tf.cast, dtype=tf.float16), MATRIX),
    ],
    "reductions": [
        Op("Sum", tf.reduce_sum, POSITIVE),
        Op("Sum, first axis", partial(tf.reduce_sum, axis=0), MATRIX),
        Op("Mean, short rows", partial(tf.reduce_mean, axis=-1), PHOTOS),
        Op("Max, last axis", partial(tf.reduce_max, axis=1), MATRIX),
        Op("ArgMax", partial(tf.argmax, axis=1), LOGITS),
        Op("Any", partial(tf.reduce_any, axis=1), booleans(1024, 1024)),
        Op("Cumsum, first axis", tf.cumsum, MATRIX),
        Op("Cumsum, last axis", partial(tf.cumsum, axis=1), MATRIX),
        Op("Softmax", tf.nn.softmax, LOGITS),
        Op("LogSoftmax, short rows", tf.nn.log_softmax, floats(20000, 10)),
    ],
    "layout": [
        Op("Transpose", tf.transpose, MATRIX),
        Op("Transpose, channels first", partial(tf.transpose, perm=[0, 3, 1, 2]), FEATURES),
        Op("ConcatV2", lambda *parts: tf.concat(parts, 3), FEATURES, FEATURES),
        Op("Pack, last axis", lambda *parts: tf.stack(parts, 2), MATRIX, MATRIX),
        Op("StridedSlice", lambda x: x[::2, ::2], MATRIX),
        Op("Pad", lambda x: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), FEATURES),
        Op("MirrorPad", lambda x: tf.pad(x, [[0, 0], [4, 4], [4, 4], [0, 0]], "REFLECT"), PHOTOS),
        Op("Tile", partial(tf.tile, multiples=[2, 2]), LOGITS),
        Op("ReverseV2", partial(tf.reverse, axis=[2]), PHOTOS),
        Op("Roll", partial(tf.roll, shift=[3, 3], axis=[1, 2]), FEATURES),
        Op("DepthToSpace", partial(tf.nn.depth_to_space, block_size=2), FEATURES),
        Op("OneHot", partial(tf.one_hot, depth=1000), integers(1000, 1024)),
        Op("MatrixBandPart", lambda x: tf.linalg.band_part(x, -1, 0), floats(16, 256, 256)),
    ],
    "indexing": [
        Op("GatherV2, rows", tf.gather, TABLE, integers(50000, 20000)),
        Op("GatherV2, columns", partial(tf.gather, axis=1), MATRIX, integers(1024, 512)),
        Op("GatherNd", tf.gather_nd, MATRIX, integers(1024, 200000, 2)),
        Op("ScatterNd", partial(tf.scatter_nd, shape=[5000, 64]), integers(5000, 20000, 1), ROWS),
        Op(
            "TensorScatterAdd",
            tf.tensor_scatter_nd_add,
            MATRIX,
            integers(1024, 10**5, 2),
            floats(10**5),
        ),
        Op("SegmentSum", tf.math.segment_sum, ROWS, ascending(1000, 20000)),
        Op("SegmentMax", tf.math.segment_max, ROWS, ascending(1000, 20000)),
        Op("SegmentMax, scalars", tf.math.segment_max, floats(10**6), ascending(10000, 10**6)),
        Op("SegmentMean", tf.math.segment_mean, ROWS, ascending(1000, 20000)),
        Op(
            "UnsortedSegmentSum",
            partial(tf.math.unsorted_segment_sum, num_segments=1000),
            ROWS,
            integers(1000, 20000),
        ),
        Op(
            "SparseSegmentMean",
            tf.sparse.segment_mean,
            TABLE,
            integers(50000, 20000),
            ascending(1000, 20000),
        ),
        Op(
            "SparseTensorDenseMatMul",
            sparse_product,
            coordinates(40000, 2000, 2000),
            floats(40000),
            floats(2000, 64),
        ),
        Op("SparseFillEmptyRows", fill_empty_rows, coordinates(40000, 2000, 2000), floats(40000)),
        Op("Where", tf.where, booleans(512, 512)),
        Op(
            "DynamicPartition",
            partial(tf.dynamic_partition, num_partitions=4),
            ROWS,
            integers(4, 20000),
        ),
        Op("Bincount", tf.math.bincount, integers(1000, 10**6)),
        Op("Unique", tf.unique, integers(10000, 10**5)),
    ],
    "sorting": [
        Op("TopKV2", partial(tf.math.top_k, k=5), LOGITS),
        Op("TopKV2, all", partial(tf.sort, direction="DESCENDING"), floats(64, 1000)),
        Op("InTopKV2", partial(tf.math.in_top_k, k=5), integers(1000, 256), LOGITS),
        Op("LowerBound", tf.searchsorted, ascending(10**6, 10000), integers(10**6, 10**5)),
    ],
    "layers": [
        Op("Conv2D", convolve, HALVED, floats(3, 3, 64, 64)),
        Op("Conv2D, dilated", partial(convolve, dilations=2), HALVED, floats(3, 3, 64, 64)),
        Op("Conv2DBackpropInput", gradient(convolve), HALVED, floats(3, 3, 64, 64), HALVED),
        Op("Conv2DBackpropFilter", gradient(convolve, 1), HALVED, floats(3, 3, 64, 64), HALVED),
        Op(
            "Conv3D",
            partial(tf.nn.conv3d, strides=[1] * 5, padding="SAME"),
            floats(1, 16, 28, 28, 16),
            floats(3, 3, 3, 16, 32),
        ),
        Op("DepthwiseConv2dNative", depthwise, FEATURES, floats(3, 3, 64, 1)),
        Op(
            "DepthwiseConv2dNativeBackpropInput",
            gradient(depthwise),
            HALVED,
            floats(3, 3, 64, 1),
            HALVED,
        ),
        Op(
            "DepthwiseConv2dNativeBackpropFilter",
            gradient(depthwise, 1),
            HALVED,
            floats(3, 3, 64, 1),
            HALVED,
        ),
        Op("MaxPool", max_pool, FEATURES),
        Op("MaxPoolGrad", gradient(max_pool), FEATURES, HALVED),
        Op("AvgPool", average_pool, FEATURES),
        Op("AvgPoolGrad", gradient(average_pool), FEATURES, HALVED),
        Op("FusedBatchNormV3", batch_norm, FEATURES, floats(64), floats(64)),
        Op(
            "FusedBatchNormGradV3", gradient(batch_norm), FEATURES, floats(64), floats(64), FEATURES
        ),
        Op("LRN", tf.nn.local_response_normalization, HALVED),
        Op(
            "SparseSoftmaxCrossEntropyWithLogits",
            tf.nn.sparse_softmax_cross_entropy_with_logits,
            integers(1000, 256),
            LOGITS,
        ),
    ],
    "images": [
        Op("ResizeBilinear", partial(tf.image.resize, size=[299, 299]), PHOTOS),
        Op("ResizeBilinearGrad", gradient(enlarge), HALVED, FEATURES),
        Op("ResizeNearestNeighbor", partial(enlarge, method="nearest"), HALVED),
        Op("ResizeBicubic", partial(tf.image.resize, size=[299, 299], method="bicubic"), PHOTOS),
        Op("CropAndResize", crop, FEATURES, fractions(100, 4), integers(8, 100)),
        Op("RGBToHSV", tf.image.rgb_to_hsv, PHOTOS),
        Op(
            "NonMaxSuppressionV3",
            partial(tf.image.non_max_suppression, max_output_size=100),
            fractions(5000, 4),
            fractions(5000),
        ),
    ],
    "matrices": [
        Op("MatMul", tf.matmul, floats(512, 512), floats(512, 512)),
        Op("MatMul, a vector", tf.matmul, MATRIX, floats(1024, 1)),
        Op(
            "BatchMatMulV2",
            partial(tf.matmul, transpose_b=True),
            floats(48, 128, 64),
            floats(48, 128, 64),
        ),
        Op("BatchMatMulV2, small", tf.matmul, floats(10000, 4, 4), floats(10000, 4, 4)),
        Op("Cholesky", tf.linalg.cholesky, positive_definite(256)),
        Op("MatrixSolve", tf.linalg.solve, positive_definite(256), floats(256, 16)),
        Op(
            "MatrixTriangularSolve",
            tf.linalg.triangular_solve,
            positive_definite(512),
            floats(512, 512),
        ),
        Op("Svd", partial(tf.linalg.svd, compute_uv=False), floats(128, 128)),
    ],
    "random": [
        Op("StatelessRandomUniformV2", partial(tf.random.stateless_uniform, [1024, 1024]), SEED),
        Op("StatelessRandomNormalV2", partial(tf.random.stateless_normal, [1024, 1024]), SEED),
        Op(
            "StatelessTruncatedNormalV2",
            partial(tf.random.stateless_truncated_normal, [512, 512]),
            SEED,
        ),
    ],
}
