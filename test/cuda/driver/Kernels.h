// Loaded modules and their kernels, and the hardware's limits on loading and launching them.
#pragma once

#include "test/cuda/driver/Memory.h"
#include "test/cuda/ptx/Module.h"

#include <cuda.h>

#include <memory>
#include <vector>

namespace ingot::driver {

struct Function {
  int device;
  /// Expires when the module is unloaded, and `kernel` with it.
  std::weak_ptr<ptx::Module> module;
  const ptx::Kernel *kernel;
  uint32_t maxDynamicSharedBytes;

  uint32_t maxThreads() const;
};

/// A launch that has passed the checks, with its own copy of the parameters.
struct Launch {
  Function function;
  std::string name;
  ptx::Dim3 grid, block;
  uint32_t dynamicSharedBytes;
  std::vector<std::byte> parameters;
};

std::shared_ptr<ptx::Module> loadModule(std::string_view text, const Settings &settings,
                                        Memory &memory);

Launch makeLaunch(const Function &function, const CUDA_KERNEL_NODE_PARAMS &request);

} // namespace ingot::driver
