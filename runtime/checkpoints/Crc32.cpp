#include "runtime/checkpoints/Crc32.h"

#include <array>
#include <cstring>

namespace ingot::runtime {

static constexpr size_t wordBytes = sizeof(uint64_t);

/// `tables[n][b]` is the remainder of the byte b followed by n zero bytes, so the bytes of a word
/// can be looked up independently.
static constexpr auto tables = [] {
  constexpr uint32_t reversedPolynomial = 0xEDB88320;
  std::array<std::array<uint32_t, 256>, wordBytes> result = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (std::array<uint32_t, 256> &table : result) {
      for (int bit = 0; bit < 8; ++bit)
        remainder = remainder >> 1 ^ (remainder & 1 ? reversedPolynomial : 0);
      table[byte] = remainder;
    }
  }
  return result;
}();

uint32_t extendCrc32(uint32_t crc, const void *data, size_t bytes) {
  const auto *next = static_cast<const uint8_t *>(data);
  uint32_t remainder = ~crc;
  for (; bytes >= wordBytes; bytes -= wordBytes, next += wordBytes) {
    uint64_t word = 0;
    std::memcpy(&word, next, wordBytes);
    word ^= remainder;
    remainder = 0;
    for (size_t index = 0; index < wordBytes; ++index)
      remainder ^= tables[wordBytes - 1 - index][word >> (8 * index) & 0xFF];
  }
  for (; bytes > 0; --bytes, ++next)
    remainder = remainder >> 8 ^ tables[0][(remainder ^ *next) & 0xFF];
  return ~remainder;
}

} // namespace ingot::runtime
