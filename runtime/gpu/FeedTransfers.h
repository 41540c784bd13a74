// Brings each feed of a call to the side where the code wants it.
#pragma once

#include "runtime/gpu/Storage.h"

namespace ingot::runtime::gpu {

class FeedTransfers {
public:
  FeedTransfers(Device &device, Call &call, Work &work, Storage &storage);

  /// `bound` is what the code sees of `feeds`, and has no data for those on the GPU.
  void bind(const EntrySpec &entry, std::span<const DLTensor> feeds, IngotTensor *bound);

  // As `ingot_gpu_receive`. Doing it again is free.
  void bringToGpu(const IngotSite &site, size_t feed);
  void bringToHost(const IngotSite &site, size_t feed);

  const void *const *deviceAddresses() const { return addresses.data(); }
  void release() noexcept;

private:
  void checkAddress(const DLTensor &feed, const TensorSpec &spec) const;
  const void *makeUsable(const IngotSite &site, size_t feed);

  Device &device;
  Call &call;
  Work &work;
  Storage &storage;
  std::span<const DLTensor> given;
  IngotTensor *tensors = nullptr;
  /// Null until the feed is on the GPU.
  std::vector<const void *> addresses;
  Buffers deviceCopies;
  Buffers hostCopies;
};

} // namespace ingot::runtime::gpu
