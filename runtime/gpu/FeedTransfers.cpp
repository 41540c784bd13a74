#include "runtime/gpu/FeedTransfers.h"

#include "runtime/gpu/MakeDense.h"
#include "runtime/session/Call.h"
#include "runtime/session/Feeds.h"

namespace ingot::runtime::gpu {

/// What kernels may assume of a feed.
static constexpr cuda::Address feedAlignment = 16;

FeedTransfers::FeedTransfers(Device &device, Call &call, Work &work, Storage &storage)
    : device(device), call(call), work(work), storage(storage),
      addresses(mostFeeds(call.shared.manifest)), deviceCopies(device.memory, addresses.size()),
      hostCopies(call.shared.memory, addresses.size()) {}

/// A kernel that used a wrong address would ruin the context for the whole process.
void FeedTransfers::checkAddress(const DLTensor &feed, const TensorSpec &spec) const {
  const Context &context = device.context;
  cuda::Address start = cuda::toAddress(startOf(feed));
  if (start % sizeOf(spec.type) != 0)
    throw Error(IngotInvalidArgument,
                {"feed '", spec.name, "' is on the GPU, so its address must be a multiple of ",
                 sizeOf(spec.type)});
  Context::Scope scope(context);
  int owner = -1;
  cuda::Result result =
      context.driver.getPointerAttribute(&owner, cuda::PointerAttribute::DeviceOrdinal, start);
  if (result != cuda::Result::InvalidValue)
    context.driver.check(result, "look up a feed's address");
  if (result == cuda::Result::InvalidValue || owner != context.number)
    throw Error(IngotInvalidArgument, {"the data of feed '", spec.name,
                                       "' is not in the memory of GPU ", context.number});
}

void FeedTransfers::bind(const EntrySpec &entry, std::span<const DLTensor> feeds,
                         IngotTensor *bound) {
  for (size_t index = 0; index < feeds.size(); ++index) {
    addresses[index] = nullptr;
    const DLTensor &feed = feeds[index];
    if (!isOnGpu(feed))
      continue;
    const TensorSpec &spec = entry.feeds[index];
    if (feed.device.device_id != device.context.number)
      throw Error(IngotInvalidArgument, {"feed '", spec.name, "' is on GPU ", feed.device.device_id,
                                         ", but the session uses GPU ", device.context.number});
    if (byteCount(bound[index]) > 0)
      checkAddress(feed, spec);
  }
  given = feeds;
  tensors = bound;
}

/// The address of a feed from the GPU, or of a copy that suits kernels.
const void *FeedTransfers::makeUsable(const IngotSite &site, size_t index) {
  const DLTensor &feed = given[index];
  // Any byte but 0 is true to the caller, while kernels count on 1.
  bool hasRightBytes = isDense(feed) && feed.dtype.code != IngotBool;
  if (hasRightBytes && cuda::toAddress(startOf(feed)) % feedAlignment == 0)
    return startOf(feed);
  int64_t bytes = byteCount(tensors[index]);
  void *copy = storage.reserve(deviceCopies[index], bytes);
  if (hasRightBytes)
    work.copy(site, copy, startOf(feed), bytes);
  else
    makeDense(call, site, copy, feed);
  return copy;
}

void FeedTransfers::bringToGpu(const IngotSite &site, size_t feed) {
  int64_t bytes = byteCount(tensors[feed]);
  if (addresses[feed] || bytes == 0)
    return;
  if (isOnGpu(given[feed])) {
    addresses[feed] = makeUsable(site, feed);
    return;
  }
  void *copy = storage.reserve(deviceCopies[feed], bytes);
  work.upload(site, copy, tensors[feed].data, bytes);
  addresses[feed] = copy;
}

void FeedTransfers::bringToHost(const IngotSite &site, size_t feed) {
  int64_t bytes = byteCount(tensors[feed]);
  if (tensors[feed].data || bytes == 0)
    return;
  bringToGpu(site, feed);
  void *copy = call.reserve(hostCopies[feed], bytes);
  work.download(site, copy, addresses[feed], bytes);
  work.wait();
  tensors[feed].data = copy;
}

void FeedTransfers::release() noexcept {
  deviceCopies.release();
  hostCopies.release();
}

} // namespace ingot::runtime::gpu
