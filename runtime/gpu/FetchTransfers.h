// Takes each fetch of a call to the side where the caller wants it. The copies are queued last, so
// that they split no sequence of launches.
#pragma once

#include "runtime/gpu/Storage.h"

namespace ingot::runtime::gpu {

class FetchTransfers {
public:
  FetchTransfers(const Device &device, Call &call, Work &work, Storage &storage);

  /// Gives the buffers on the GPU that a call of the entry is to fill.
  IngotBuffer *begin(size_t entry);
  /// As `ingot_gpu_deliver`.
  void deliver(const IngotSite &site, size_t fetch, bool fromGpu, int64_t bytes);
  void queueCopies();
  void publish(DLTensor *views) noexcept;

  /// Frees what the last call, which failed, has filled.
  void release() noexcept;

private:
  struct Copy {
    const IngotSite *site;
    size_t fetch;
    int64_t bytes;
  };

  Call &call;
  Work &work;
  Storage &storage;
  const bool areWantedOnGpu;
  const int gpuNumber;
  size_t fetchCount = 0;
  Buffers *onGpu = nullptr;
  Buffers *pinned = nullptr;
  std::vector<Copy> copies;
};

} // namespace ingot::runtime::gpu
