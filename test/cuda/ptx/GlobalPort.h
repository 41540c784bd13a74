// A launch's way into global memory, with every check on it.
#pragma once

#include "test/cuda/ptx/Allocation.h"
#include "test/cuda/ptx/Module.h"

namespace ingot::ptx {

class GlobalPort {
public:
  GlobalPort(GlobalMemory &memory, Ordering &ordering, const Launch &launch)
      : memory(memory), ordering(ordering), launch(launch) {}

  /// Reads into `parts`, or writes from them.
  void transfer(const Access &access, Parts &parts);
  /// Checks the first `size` bytes of one lane's access, and returns where the host keeps them.
  std::byte *admit(const Access &access, unsigned lane, uint32_t size);

private:
  template <size_t Size, AccessKind Kind>
  Mask transferPlainly(const Access &access, Parts &parts);
  Allocation &locate(const Access &access, unsigned lane, uint32_t size);
  Allocation &search(const Access &access, unsigned lane, uint32_t size);
  void recordBytes(const Access &access, unsigned lane, Allocation &allocation, size_t offset,
                   size_t size);
  void record(const Access &access, unsigned lane, History &history);

  GlobalMemory &memory;
  Ordering &ordering;
  const Launch &launch;
  /// The allocations that were used last, the latest first.
  std::array<Allocation *, 4> recent{};
};

} // namespace ingot::ptx
