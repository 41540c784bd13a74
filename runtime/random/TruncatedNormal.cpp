// Normal values within two standard deviations. The number of draws that a value takes varies,
// which is why this is a routine and not a kernel.
#include "runtime/random/Philox.h"
#include "runtime/random/Routines.h"
#include "runtime/session/Call.h"
#include "runtime/support/Tensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

using namespace ingot::runtime;

namespace {

/// A value in [0, 1): random bits as the fraction of a number in [1, 2), less 1.
template <typename Float>
Float drawUniform(Philox &bits) {
  if constexpr (std::is_same_v<Float, float>) {
    return std::bit_cast<float>(0x3F800000 | (bits.next() & 0x7FFFFF)) - 1;
  } else {
    uint64_t high = 0x3FF00000 | (bits.next() & 0xFFFFF);
    return std::bit_cast<double>(high << 32 | bits.next()) - 1;
  }
}

/// The Box-Muller transform, rounded as TensorFlow rounds it.
template <typename Float>
std::array<Float, 2> drawNormalPair(Philox &bits) {
  Float uniform = std::max(drawUniform<Float>(bits), static_cast<Float>(1e-7));
  auto angle = static_cast<Float>(2 * std::numbers::pi * drawUniform<Float>(bits));
  Float radius = std::sqrt(-2 * std::log(uniform));
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

template <typename Float>
void fillGroup(Philox bits, Float *values, int64_t count) {
  for (int64_t filled = 0; filled < count;)
    for (Float value : drawNormalPair<Float>(bits))
      if (std::abs(value) < 2 && filled < count)
        values[filled++] = value;
}

/// Each group of values draws from a stretch of the stream that is reserved for it.
template <typename Float>
void fill(Call &call, const uint64_t *state, void *data, int64_t count) {
  constexpr int64_t groupSize = 16 / sizeof(Float);
  constexpr unsigned __int128 blocksPerElement = 64;
  constexpr int64_t taskSize = 4096;
  static constexpr IngotSite site = {"truncated normal", ""};

  call.launch(site, (count + taskSize - 1) / taskSize, [&](int64_t task) {
    int64_t end = std::min(count, (task + 1) * taskSize);
    for (int64_t first = task * taskSize; first < end; first += groupSize) {
      Philox bits({state[0], state[2]}, state[1] + first * blocksPerElement);
      fillGroup(bits, static_cast<Float *>(data) + first, std::min(groupSize, end - first));
    }
  });
}

} // namespace

IngotStatus ingot_routine_truncated_normal(IngotCall *handle, int32_t, const IngotTensor *inputs,
                                           int32_t, const IngotResult *results, int32_t) {
  return runRoutine(handle, [&](Call &call) {
    const auto *state = static_cast<const uint64_t *>(inputs[0].data);
    int64_t count = integerAt(inputs[1]);
    results[0].shape[0] = count;
    void *data = call.reserve(results[0]);
    if (results[0].type.bits == 64)
      fill<double>(call, state, data, count);
    else
      fill<float>(call, state, data, count);
  });
}
