// Raw storage for tensors, placed to suit the caches and the TLB.
#pragma once

#include <cstdint>

namespace ingot::runtime {

constexpr int64_t blockAlignment = 64;

/// Gives `bytes` (more than 0) at a multiple of `blockAlignment`, or null.
void *allocateBlock(int64_t bytes);

/// A block of `newBytes` that starts with the contents of `block`, and replaces it; or null. A
/// large one is not copied.
void *growBlock(void *block, int64_t bytes, int64_t newBytes);

/// `bytes` is what the block was allocated with.
void freeBlock(void *block, int64_t bytes);

} // namespace ingot::runtime
