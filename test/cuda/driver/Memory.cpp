// Allocates device memory and pinned host memory.
#include "test/cuda/driver/Memory.h"

#include "test/cuda/driver/Failure.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

namespace ingot::driver {

static std::string_view nameOf(Place place) { return place == Place::Device ? "device" : "pinned"; }

DeviceAddress Memory::obtain(Place place, size_t size, int device) {
  if (place == Place::Device)
    return size <= freeBytes(device) ? contents.allocate(size) : 0;
  // With pages of its own, the block's use after cuMemFreeHost crashes.
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    return 0;
  std::fill_n(static_cast<std::byte *>(pages), size, poison);
  contents.mapHost(pages, size);
  return addressOf(pages);
}

DeviceAddress Memory::allocate(Place place, size_t size, int device) {
  requireValue(size > 0, "cannot allocate 0 bytes");
  DeviceAddress base = ++attempts == settings.failingAllocation ? 0 : obtain(place, size, device);
  log.record(base ? "allocate" : "out_of_memory", {{"memory", nameOf(place)}, {"bytes", size}});
  if (!base)
    fail(CUDA_ERROR_OUT_OF_MEMORY);
  blocks[base] = {base, size, place, device};
  if (place == Place::Device)
    usedBytes[device] += size;
  return base;
}

void Memory::discard(Block block) {
  blocks.erase(block.base);
  if (block.place == Place::Device) {
    usedBytes[block.device] -= block.size;
    contents.release(block.base);
    return;
  }
  contents.unmapHost(hostPointer(block.base));
  munmap(hostPointer(block.base), block.size);
}

void Memory::release(Place place, DeviceAddress base) {
  const Block *block = find(base);
  requireValue(block && block->base == base && block->place == place, Address{base},
               " is not the start of a live allocation of ", nameOf(place), " memory");
  log.record("free", {{"memory", nameOf(place)}, {"bytes", block->size}});
  discard(*block);
}

void Memory::reset(int device) {
  for (auto next = blocks.begin(); next != blocks.end();) {
    Block block = (next++)->second;
    if (block.device != device)
      continue;
    log.record("leak",
               {{"kind", concatenate(nameOf(block.place), " memory")}, {"bytes", block.size}});
    discard(block);
  }
  std::erase_if(peers, [&](auto pair) { return pair.first == device || pair.second == device; });
}

size_t Memory::freeBytes(int device) const {
  auto used = usedBytes.find(device);
  return settings.memoryBytes - (used == usedBytes.end() ? 0 : used->second);
}

const Memory::Block *Memory::find(DeviceAddress address) const {
  auto after = blocks.upper_bound(address);
  if (after == blocks.begin())
    return nullptr;
  const Block &block = std::prev(after)->second;
  return address - block.base < block.size ? &block : nullptr;
}

Place Memory::placeOf(DeviceAddress address, size_t size) const {
  // Unlike `blocks`, this knows the variables of modules.
  std::optional<ptx::GlobalMemory::Range> range = contents.rangeOf(address);
  if (!range)
    return Place::Pageable;
  requireValue(contents.contains(address, size), size, " bytes at ", Address{address},
               " run over the end of the ", range->size, " allocated at ", Address{range->base});
  return range->isHost ? Place::Pinned : Place::Device;
}

bool Memory::isReachable(DeviceAddress address, int device) const {
  const Block *block = find(address);
  return !block || block->place == Place::Pinned || block->device == device ||
         peers.contains({device, block->device});
}

} // namespace ingot::driver
