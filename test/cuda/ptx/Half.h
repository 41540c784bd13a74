// Conversions between f32 and the two 16-bit float formats.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace ingot::ptx {

/// The NaN that a GPU gives for both formats.
inline constexpr uint16_t halfNaN = 0x7FFF;

struct Float16 {
  static constexpr uint16_t exponentBits = 0x7C00;

  static float widen(uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }
  /// Rounds to the nearest, and ties to even.
  static uint16_t narrow(float value) {
    return std::isnan(value) ? halfNaN : std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  }
};

struct BrainFloat16 {
  static constexpr uint16_t exponentBits = 0x7F80;

  static float widen(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }
  static uint16_t narrow(float value) {
    auto bits = std::bit_cast<uint32_t>(value);
    return std::isnan(value) ? halfNaN : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  }
};

} // namespace ingot::ptx
