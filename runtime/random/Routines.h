// Random numbers. They are TensorFlow's: Philox 4x32 with 10 rounds.
//
// A resource of kind "random_stream" has the config {"seed": N, "seed2": N}. If both are 0 the
// stream is derived from the session's seed and the resource's name. Otherwise it is the stream
// that TensorFlow has for those seeds: the key is `seed`, and the counter's high half is `seed2`.
#pragma once

#include "runtime/Interface.h"

#include <type_traits>

extern "C" {

/// Claims the next stretch of a stream; generated code makes the bits.
///   resource: a random stream
///   inputs:   int64[] count of elements
///   results:  uint64[3] state: the key, and the low and high halves of the first block's counter
/// The stream moves on by 256 blocks for each element, as in TensorFlow's kernels.
std::remove_pointer_t<IngotRoutine> ingot_routine_random_advance;

/// The values of TensorFlow's TruncatedNormal for a state.
///   inputs:   uint64[3] state, int64[] count
///   results:  float32[count] or float64[count]
std::remove_pointer_t<IngotRoutine> ingot_routine_truncated_normal;
}
