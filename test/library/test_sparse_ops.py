"""Ops on sparse tensors, sets and ragged tensors."""

import numpy as np
from op_cases import Case, Fails, Generator, Sized, f32, i32, i64, make_test

dense = f32([[0, 1], [0, 0], [2, 3]])
indices, values, shape = np.argwhere(dense), f32([1, 2, 3]), [3, 2]
matrix = [indices, values, shape]
backwards = [indices[::-1], values[::-1], shape]


def layouts():
    yield Case("SparseToDense", [indices, shape, values, 0], dense)
    yield Case("SparseToDense", [indices[::-1], shape, values, 0], Fails("indices[1] is repeated"))
    yield Case("SparseReorder", backwards, (indices, values))
    yield Case("SparseReorder", [indices, values, [2, 2]], Fails("index 2 is not in [0, 2)"))
    yield Case("SparseReshape", [indices, shape, [-1]], (i64([[1], [4], [5]]), i64([6])))
    yield Case("SparseSlice", [*matrix, [1, 1], [5, 5]], (i64([[1, 0]]), f32([3]), i64([2, 1])))
    filled = i64([[0, 1], [1, 0], [2, 1], [2, 0]]), f32([1, 9, 3, 2])
    yield Case("SparseFillEmptyRows", [*backwards, 9], (*filled, ~dense.any(1), i64([2, 3, 0])))
    full, none = i64([[0, 1], [1, 1], [1, 0]]), np.zeros(2, "bool")
    yield Case(
        "SparseFillEmptyRows", [full, values, [2, 2], 9], (full, values, none, i64([0, 1, 2]))
    )
    ordered = full[[0, 2, 1]], f32([3, 1, 2]), none, i64([1, 2, 0])
    yield Case("SparseFillEmptyRows", [full[::-1], values, [2, 2], 9], ordered)
    nothing = i64([[0, 0], [1, 0]]), f32([9, 9]), ~none, i64([])
    yield Case("SparseFillEmptyRows", [full[:0], values[:0], [2, 2], 9], nothing)


def arithmetic():
    other = Generator(12).floats(3, 4)
    yield Case("SparseTensorDenseMatMul", [*matrix, other], dense.T @ other, adjoint_a=True)
    yield Case("SparseDenseCwiseMul", [*matrix, f32([[2], [3], [4]])], f32([2, 8, 12]))
    cancelling = [i64([[1, 1], [2, 0]]), f32([0, -2]), shape]
    total = i64([[0, 1], [1, 1], [2, 1]]), f32([1, 0, 3])
    yield Case("SparseAdd", [*matrix, *cancelling, 0.5], total)
    yield Case("SparseReduceMax", [indices, -values, shape, Sized(i32([-1]))], f32([-1, 0, -2]))
    yield Case("SparseSoftmax", matrix, f32([1, 1 / (1 + np.e), np.e / (1 + np.e)]))


def sets():
    left, right = i32([[3, 1, 1], [2, 2, 2]]), i32([[1], [0]])
    union = i64([[0, 0], [0, 1], [1, 0], [1, 1]]), i32([1, 3, 0, 2]), i64([2, 2])
    yield Case("DenseToDenseSetOperation", [left, right], union, set_operation="union")
    yield Case("SetSize", [indices, i32([5, 7, 7]), shape], i32([1, 0, 1]))


def ragged():
    splits = i64([0, 2, 2, 3])
    yield Case("RaggedRange", [i32([0, 5, 4]), 3, i32([2, 1, -1])], (splits, i32([0, 2, 4])))
    yield Case("RaggedGather", [splits, values, i32([2, 0])], (i64([0, 1, 3]), f32([3, 1, 2])))
    yield Case("RaggedGather", [splits, values[:2], i32([0])], Fails("must go from 0 to 2"))
    padded = f32([[1, 2], [9, 9], [3, 9]])
    yield Case(
        "RaggedTensorToTensor", [-1, values, 9, splits], padded, row_partition_types="ROW_SPLITS"
    )


test_op = make_test([*layouts(), *arithmetic(), *sets(), *ragged()])
