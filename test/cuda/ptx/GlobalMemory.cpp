// Allocation, and the host's side of global memory.
#include "test/cuda/ptx/GlobalMemory.h"

#include "test/cuda/ptx/Allocation.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

/// Not a canonical address on x86-64 or AArch64, and below the windows of the other spaces.
constexpr DeviceAddress firstAddress = DeviceAddress{0xDE} << 48;
constexpr uint64_t gap = uint64_t{1} << 26;
constexpr uint64_t alignment = 256;

} // namespace

GlobalMemory::GlobalMemory() : nextAddress(firstAddress) {}
GlobalMemory::~GlobalMemory() = default;

DeviceAddress GlobalMemory::allocate(size_t size) {
  auto allocation = std::make_unique<Allocation>();
  allocation->storage = makeZeroed<std::byte>(std::max<size_t>(size, 1));
  allocation->initialized = makeZeroed<uint8_t>(std::max<size_t>(size, 1));
  if (!allocation->storage || !allocation->initialized)
    return 0;
  DeviceAddress base = nextAddress + alignment;
  allocation->base = base;
  allocation->size = size;
  allocation->data = allocation->storage.get();
  allocations[base] = std::move(allocation);
  nextAddress = alignUp(base + size + gap, gap);
  bytesInUse += size;
  return base;
}

bool GlobalMemory::release(DeviceAddress base) {
  auto found = allocations.find(base);
  if (found == allocations.end() || found->second->isHost())
    return false;
  bytesInUse -= found->second->size;
  allocations.erase(found);
  return true;
}

void GlobalMemory::mapHost(void *base, size_t size) {
  auto address = reinterpret_cast<DeviceAddress>(base);
  allocations[address] =
      std::make_unique<Allocation>(Allocation{address, size, static_cast<std::byte *>(base)});
}

bool GlobalMemory::unmapHost(void *base) {
  auto found = allocations.find(reinterpret_cast<DeviceAddress>(base));
  if (found == allocations.end() || !found->second->isHost())
    return false;
  allocations.erase(found);
  return true;
}

Allocation *GlobalMemory::find(DeviceAddress address, size_t size) const {
  auto above = allocations.upper_bound(address);
  if (above == allocations.begin())
    return nullptr;
  Allocation *allocation = std::prev(above)->second.get();
  bool isEmptyAtEnd = size == 0 && address == allocation->base + allocation->size;
  return allocation->holds(address, size) || isEmptyAtEnd ? allocation : nullptr;
}

std::optional<GlobalMemory::Range> GlobalMemory::rangeNear(DeviceAddress address) const {
  auto above = allocations.upper_bound(address + gap / 2);
  if (above == allocations.begin())
    return std::nullopt;
  const Allocation &allocation = *std::prev(above)->second;
  if (address >= allocation.base + allocation.size + gap / 2)
    return std::nullopt;
  return Range{allocation.base, allocation.size, allocation.isHost()};
}

std::optional<GlobalMemory::Range> GlobalMemory::rangeOf(DeviceAddress address) const {
  const Allocation *allocation = find(address, 1);
  if (!allocation)
    return std::nullopt;
  return Range{allocation->base, allocation->size, allocation->isHost()};
}

bool GlobalMemory::contains(DeviceAddress address, size_t size) const {
  return find(address, size) != nullptr;
}

std::optional<DeviceAddress> GlobalMemory::firstUninitialized(DeviceAddress address,
                                                              size_t size) const {
  const Allocation *allocation = find(address, size);
  if (!allocation || allocation->isHost())
    return std::nullopt;
  const uint8_t *flags = &allocation->initialized[address - allocation->base];
  const auto *found = static_cast<const uint8_t *>(std::memchr(flags, 0, size));
  if (!found)
    return std::nullopt;
  return address + (found - flags);
}

bool GlobalMemory::write(DeviceAddress to, const void *from, size_t size) {
  Allocation *target = find(to, size);
  if (!target)
    return false;
  if (size != 0)
    std::memmove(target->data + (to - target->base), from, size);
  target->setInitialized(to - target->base, size, true);
  return true;
}

bool GlobalMemory::read(void *to, DeviceAddress from, size_t size) const {
  const Allocation *source = find(from, size);
  if (!source)
    return false;
  size_t offset = from - source->base;
  if (size != 0)
    std::memmove(to, source->data + offset, size);
  if (firstUninitialized(from, size))
    for (size_t i = 0; i < size; ++i)
      if (!source->initialized[offset + i])
        static_cast<uint8_t *>(to)[i] = 0xFF;
  return true;
}

bool GlobalMemory::copy(DeviceAddress to, DeviceAddress from, size_t size) {
  Allocation *target = find(to, size);
  const Allocation *source = find(from, size);
  if (!target || !source)
    return false;
  size_t toOffset = to - target->base, fromOffset = from - source->base;
  if (target->isHost())
    return read(target->data + toOffset, from, size);
  if (source->isHost())
    return write(to, source->data + fromOffset, size);
  std::memmove(target->data + toOffset, source->data + fromOffset, size);
  std::memmove(&target->initialized[toOffset], &source->initialized[fromOffset], size);
  return true;
}

bool GlobalMemory::fill(DeviceAddress to, const void *element, size_t elementSize, size_t count) {
  size_t size = 0;
  Allocation *target = __builtin_mul_overflow(elementSize, count, &size) ? nullptr : find(to, size);
  if (!target)
    return false;
  std::byte *bytes = target->data + (to - target->base);
  if (size != 0)
    std::memcpy(bytes, element, elementSize);
  for (size_t filled = elementSize; filled < size; filled *= 2)
    std::memcpy(bytes + filled, bytes, std::min(filled, size - filled));
  target->setInitialized(to - target->base, size, true);
  return true;
}

bool GlobalMemory::forget(DeviceAddress address, size_t size) {
  Allocation *target = find(address, size);
  if (target)
    target->setInitialized(address - target->base, size, false);
  return target != nullptr;
}

void GlobalMemory::forgetAccesses() {
  for (auto &[base, allocation] : allocations) {
    allocation->wordHistories.reset();
    allocation->byteHistories.reset();
  }
}

} // namespace ingot::ptx
