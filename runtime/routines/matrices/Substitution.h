// Solves a triangular system for a few right-hand sides at once, which lie side by side in vectors.
#pragma once

#include <cstdint>

namespace ingot::runtime {

/// One row of those right-hand sides: a cache line.
template <typename Float>
struct alignas(64) PanelRow {
  static constexpr int64_t columns = 64 / sizeof(Float);

  Float elements[columns];
};

enum class Triangle : uint8_t { Lower, UnitLower, Upper };

/// Turns the `size` rows of `panel` into the solutions. It reads only that triangle of `matrix`.
template <typename Float>
void substitute(const Float *matrix, int64_t size, Triangle triangle, PanelRow<Float> *panel);

} // namespace ingot::runtime
