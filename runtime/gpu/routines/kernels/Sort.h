// What the host must know of the kernels in Sort.cpp.
#pragma once

#include <stdint.h>

namespace ingot::runtime::gpu {

inline constexpr int32_t sortThreads = 512;
/// The keys that a block sorts in shared memory.
inline constexpr int32_t sortTileSize = 2048;

} // namespace ingot::runtime::gpu
