// All that shared sessions have on one GPU.
#pragma once

#include "runtime/gpu/Backend.h"
#include "runtime/gpu/DriverMemory.h"
#include "runtime/gpu/Module.h"

#include <map>
#include <mutex>

namespace ingot::runtime {
struct Variables;
} // namespace ingot::runtime

namespace ingot::runtime::gpu {

class Device final : public SharedGpu {
  /// The account of what does not count against the limit.
  Memory unlimited;

public:
  Device(SharedState &state, const IngotGpuCode &code);
  ~Device() override;

  std::unique_ptr<SessionGpu> attach(Call &call) override;

  /// Loads the program unless that has been done. Any thread may call this.
  const Module &load(const Program &program);

  const IngotGpuCode &code;
  const Context context;
  DeviceMemory memory;
  PinnedMemory pinnedMemory;
  // For constants and for a session's fixed needs, which do not count against the limit.
  DeviceMemory fixedMemory;
  PinnedMemory fixedPinnedMemory;
  /// The kernels of `code`.
  const Module module;
  std::vector<const void *> constantAddresses;

private:
  void initializeMemory();

  Buffers constants;
  Buffers variableBuffers;
  /// Has copies of `variableBuffers` among its own.
  Variables &variables;

  std::mutex programMutex;
  std::map<const Program *, Module> programs;
};

} // namespace ingot::runtime::gpu
