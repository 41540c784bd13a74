// The routines that need no resource. One that fails sets the call's message and returns the
// status; generated code then calls `ingot_blame`.
#pragma once

#include "runtime/Interface.h"

#include <type_traits>

extern "C" {

/// TensorFlow's Unique and UniqueWithCounts. The zeros are equal, and no NaN equals anything.
///   inputs:   T[n]
///   results:  T[m] values in order of first appearance, I[n] indexes into them, and optionally
///             I[m] counts, where I is int32 or int64
std::remove_pointer_t<IngotRoutine> ingot_routine_unique;

/// The coordinates of the true elements, in row-major order.
///   inputs:   a bool tensor
///   results:  int64[count, rank]
std::remove_pointer_t<IngotRoutine> ingot_routine_nonzero;

/// A first-order linear recurrence along the middle axis, which is the gradient of a cumulative
/// product: s[o, 0, i] = terms[o, 0, i], and s[o, k, i] = terms[o, k, i] + factors[o, k, i] *
/// s[o, k - 1, i].
///   inputs:   T[outer, n, inner] factors and terms, where T is float32 or float64
///   results:  T[outer, n, inner] s
std::remove_pointer_t<IngotRoutine> ingot_routine_recurrence;

/// The eigenvalues, in rising order, of symmetric matrices, of which only the lower triangles are
/// read. Fails with InvalidArgument if the iteration does not converge.
///   inputs:   T[count, n, n], where T is float32 or float64; int32[] whether vectors are wanted
///   results:  T[count, 1 + n, n] the eigenvalues, and below each its eigenvector; or T[count, 1,
///   n]
std::remove_pointer_t<IngotRoutine> ingot_routine_symmetric_eigen;

/// A condition that the compiler cannot see through.
///   results:  bool[] false
std::remove_pointer_t<IngotRoutine> ingot_routine_false;

/// Writes text, and adds no line end.
///   inputs:   uint8[n] format as for `ingot_fail` (no terminating zero), int32[] stream (1 for
///             standard output, 2 for standard error), and then the values
std::remove_pointer_t<IngotRoutine> ingot_routine_print;
}
