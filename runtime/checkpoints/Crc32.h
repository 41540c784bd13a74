// The CRC-32 of zlib and PNG.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ingot::runtime {

/// Extends `crc`, which is 0 for no bytes.
uint32_t extendCrc32(uint32_t crc, const void *data, size_t bytes);

} // namespace ingot::runtime
