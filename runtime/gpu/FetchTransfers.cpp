#include "runtime/gpu/FetchTransfers.h"

#include "runtime/session/Call.h"

namespace ingot::runtime::gpu {

FetchTransfers::FetchTransfers(const Device &device, Call &call, Work &work, Storage &storage)
    : call(call), work(work), storage(storage), areWantedOnGpu(call.shared.options.gpuFetches),
      gpuNumber(device.context.number) {}

IngotBuffer *FetchTransfers::begin(size_t entry) {
  fetchCount = call.shared.manifest.entries[entry].fetches.size();
  onGpu = &storage.fetches.beginEntry(entry).buffers;
  pinned = &storage.pinnedFetches.beginEntry(entry).buffers;
  copies.clear();
  return onGpu->data();
}

void FetchTransfers::deliver(const IngotSite &site, size_t fetch, bool fromGpu, int64_t bytes) {
  if (fromGpu == areWantedOnGpu || bytes == 0)
    return;
  if (fromGpu)
    storage.reservePinned((*pinned)[fetch], bytes);
  else
    storage.reserve((*onGpu)[fetch], bytes);
  copies.push_back({&site, fetch, bytes});
}

void FetchTransfers::queueCopies() {
  for (auto [site, fetch, bytes] : copies) {
    if (areWantedOnGpu)
      work.upload(*site, (*onGpu)[fetch].data, call.fetches[fetch].data, bytes);
    else
      work.downloadDirectly(*site, (*pinned)[fetch].data, (*onGpu)[fetch].data, bytes);
  }
}

void FetchTransfers::publish(DLTensor *views) noexcept {
  // Only buffers that the caller sees take turns; the others keep their addresses in the graphs.
  if (areWantedOnGpu) {
    storage.fetches.markPublished();
    for (size_t fetch = 0; fetch < fetchCount; ++fetch) {
      views[fetch].data = (*onGpu)[fetch].data;
      views[fetch].device = {kDLCUDA, gpuNumber};
    }
  } else {
    storage.pinnedFetches.markPublished();
    for (const Copy &copy : copies)
      views[copy.fetch].data = (*pinned)[copy.fetch].data;
  }
}

void FetchTransfers::release() noexcept {
  onGpu->release();
  pinned->release();
}

} // namespace ingot::runtime::gpu
