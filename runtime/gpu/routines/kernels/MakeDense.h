// What the host must know of the kernel in MakeDense.cpp.
#pragma once

#include <stdint.h>

namespace ingot::runtime::gpu {

inline constexpr int32_t makeDenseThreads = 256;

/// The kernel gets a table of these, from the innermost on.
struct StridedAxis {
  int64_t size;
  /// In elements.
  int64_t stride;
};

} // namespace ingot::runtime::gpu
