// The checks and the wording that all state spaces share.
#include "test/cuda/ptx/Access.h"

namespace ingot::ptx {

void Access::checkAlignment(Space space) const {
  uint64_t bits = 0;
  for (uint64_t address : addresses)
    bits |= address;
  if ((bits & (size - 1)) == 0)
    return;
  forEachLane(lanes, [&](unsigned lane) {
    if ((addresses[lane] & (size - 1)) != 0)
      fail(space, lane, "is misaligned");
  });
}

void Access::fail(Space space, unsigned lane, const std::string &problem) const {
  static constexpr const char *kinds[] = {"read", "write", "atomic update"};
  static constexpr const char *spaces[] = {"generic", "global", "shared", "local", "parameter"};
  throw Fault{lane, "the " + std::to_string(size) + "-byte " + kinds[static_cast<int>(kind)] +
                        " at " + spaces[static_cast<int>(space)] + " address " +
                        hexadecimal(addresses[lane]) + " " + problem};
}

} // namespace ingot::ptx
