// Finding, sorting and searching. Each gives `int64` positions, so the values and their gradients
// come from a gather. Each folds for small constants, with which graphs compute shapes and axes.
#pragma once

#include "dialects/ingot/TensorBuilder.h"

namespace ingot {

/// The coordinates of the true elements, in row-major order, as [count, rank].
Tensor findTrue(Tensor conditions);
/// The same for a vector, as a vector.
Tensor positionsOf(Tensor conditions);

/// Signed integers that are ordered as the elements of `x` are. The two zeros are equal, and NaN is
/// above all else.
Tensor toSortKeys(Tensor x);

/// Where the `count` elements are that a stable sort of each row of the matrix `keys` would put
/// from place `first` on. All those places exist, and the keys are `int32` or `int64`.
Tensor sortRows(Tensor keys, const Dim &first, const Dim &count);
/// The positions of a vector's elements in rising order, and of equal ones in their own.
Tensor sortOrder(Tensor x);

enum class Bound : uint8_t { Lower, Upper };

/// For each of `values` in [rows, k], how many elements of its row of `sorted` in [rows, n] are
/// below it, or for the upper bound are not above it.
Tensor searchRows(Tensor sorted, Tensor values, Bound bound);

/// Whether each element of a vector is the first, or differs from the one before it.
Tensor startsRun(Tensor x);

/// The classes of equal elements, or equal rows.
struct Groups {
  /// The position of each group's first member.
  Tensor firsts;
  /// The group of each member.
  Tensor numbers;
};

/// Numbers the groups of an integer vector in rising order.
Groups groupBySorting(Tensor x);
/// Numbers the groups of rows of an integer matrix in order of first appearance. It does not fold.
Groups groupRows(Tensor rows);

/// How often each `int64` in [0, limit) is among `indices`. Others are left out.
Tensor countEach(Tensor indices, const Dim &limit);
/// Whether each is among them. That is faster, since no round waits for the one before it.
Tensor findEach(Tensor indices, const Dim &limit);

} // namespace ingot
