// Keeps the host away from its side of a copy that has not finished. A destination holds poison
// meanwhile, so that a premature read gives a wrong answer. A premature write is noticed.
#pragma once

#include "test/cuda/driver/Operation.h"

#include <span>

namespace ingot::driver {

/// Guards may overlap, as long as they are lifted in the reverse of the order of their placing.
class HostGuard {
public:
  /// Guards nothing, unless this is a copy between the host and a device.
  void place(const Operation &operation, const Memory &memory);
  /// False if the host has written to the memory since `place`.
  [[nodiscard]] bool lift();

private:
  std::span<std::byte> guarded;
  std::vector<std::byte> original;
  bool isDestination = false;
};

} // namespace ingot::driver
