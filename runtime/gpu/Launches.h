// A sequence of kernel launches with their arguments, recorded to be submitted together.
#pragma once

#include "runtime/gpu/Module.h"

#include <span>

namespace ingot::runtime::gpu {

class Launches {
public:
  void add(const Kernel &kernel, uint32_t blocks, const int64_t *arguments);
  void clear();
  size_t size() const { return launches.size(); }

  /// Of the kernels and their order alone, which is what a graph cannot change.
  uint64_t hash() const;
  bool hasSameKernels(const Launches &other) const;

  // For two sequences with the same kernels.
  bool differsAt(size_t index, const Launches &other) const;
  void copyAt(size_t index, const Launches &other);

  /// A launch as the driver takes it. The result lasts until the next use of this object.
  cuda::KernelNode describe(size_t index);

private:
  struct Launch {
    const Kernel *kernel;
    uint32_t blocks;
    uint32_t firstArgument;
  };

  std::span<const int64_t> argumentsOf(size_t index) const;

  std::vector<Launch> launches;
  std::vector<int64_t> arguments;
  /// Has room for those of any one launch.
  std::vector<void *> argumentAddresses;
};

} // namespace ingot::runtime::gpu
