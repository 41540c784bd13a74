// What the host must know of the kernel in GatherRows.cpp.
#pragma once

#include <stdint.h>

namespace ingot::runtime::gpu {

inline constexpr int32_t gatherThreads = 256;

/// One component of a batch. The kernel gets a table of these, in the order of their blocks.
struct RowGather {
  /// The block after this component's last.
  int64_t endBlock;
  /// Device addresses.
  uint64_t source, target, rowNumbers;
  /// Each thread copies one unit of 1, 2, 4, 8 or 16 bytes.
  int64_t unitBytes;
  int64_t unitsInRow;
  int64_t unitCount;
};

} // namespace ingot::runtime::gpu
