// Poisons and compares the host's side of pending copies.
#include "test/cuda/driver/HostGuard.h"

#include <algorithm>

namespace ingot::driver {

void HostGuard::place(const Operation &operation, const Memory &memory) {
  const auto *copy = std::get_if<Copy>(&operation);
  if (!copy || !copy->staged.empty() ||
      (copy->toPlace == Place::Device) == (copy->fromPlace == Place::Device))
    return;
  isDestination = copy->fromPlace == Place::Device;
  DeviceAddress address = isDestination ? copy->to : copy->from;
  bool isPinned = (isDestination ? copy->toPlace : copy->fromPlace) == Place::Pinned;
  // A graph's copy reports freed memory when it runs.
  if (isPinned && !memory.contents.contains(address, copy->size))
    return;

  guarded = {hostPointer(address), copy->size};
  original.assign(guarded.begin(), guarded.end());
  if (isDestination)
    std::ranges::fill(guarded, poison);
}

bool HostGuard::lift() {
  bool isIntact = isDestination ? std::ranges::count(guarded, poison) == std::ssize(guarded)
                                : std::ranges::equal(guarded, original);
  if (isDestination)
    std::ranges::copy(original, guarded.begin());
  *this = {};
  return isIntact;
}

} // namespace ingot::driver
