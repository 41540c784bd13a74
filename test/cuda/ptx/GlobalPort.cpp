// Bounds, alignment, initialization and races in global memory.
#include "test/cuda/ptx/GlobalPort.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

constexpr size_t wordSize = 4;

/// As a word's last write: its history is kept byte by byte.
constexpr Stamp splitWord = ~Stamp{0};

void ensureHistories(ZeroedArray<History> &histories, size_t count) {
  if (!histories)
    histories = makeZeroed<History>(count);
  if (!histories)
    throw Fault{0, "the host has no memory left for race detection"};
}

} // namespace

Allocation &GlobalPort::search(const Access &access, unsigned lane, uint32_t size) {
  DeviceAddress address = access.addresses[lane];
  Allocation *allocation = memory.find(address, size);
  if (!allocation) {
    std::string place = "no allocation is near it";
    if (std::optional<GlobalMemory::Range> range = memory.rangeNear(address))
      place = "it is at offset " + std::to_string(static_cast<int64_t>(address - range->base)) +
              " of an allocation of " + std::to_string(range->size) + " bytes";
    access.fail(Space::Global, lane, "is out of bounds: " + place);
  }
  std::shift_right(recent.begin(), recent.end(), 1);
  recent[0] = allocation;
  return *allocation;
}

Allocation &GlobalPort::locate(const Access &access, unsigned lane, uint32_t size) {
  auto found = std::ranges::find_if(recent, [&](const Allocation *allocation) {
    return allocation && allocation->holds(access.addresses[lane], size);
  });
  Allocation &allocation = found != recent.end() ? **found : search(access, lane, size);
  if (launch.detectGlobalRaces)
    ensureHistories(allocation.wordHistories, allocation.size / wordSize + 1);
  return allocation;
}

void GlobalPort::record(const Access &access, unsigned lane, History &history) {
  if (Stamp other = ordering.record(history, ordering.stampOf(access) + lane, access.kind))
    access.fail(Space::Global, lane, ordering.describeRace(history, other));
  if (access.coherence == Coherence::ReadOnly && history.write >= ordering.launchStart())
    access.fail(Space::Global, lane, "is not coherent (.nc), yet this launch wrote there");
}

void GlobalPort::recordBytes(const Access &access, unsigned lane, Allocation &allocation,
                             size_t offset, size_t size) {
  for (size_t end = offset + size; offset < end;) {
    size_t wordStart = offset / wordSize * wordSize;
    size_t stop = std::min(end, wordStart + wordSize);
    History &word = allocation.wordHistories[offset / wordSize];
    bool isWhole = stop - offset == wordSize;
    if (word.write == splitWord) {
      for (; offset < stop; ++offset)
        record(access, lane, allocation.byteHistories[offset]);
      if (isWhole && access.kind == AccessKind::Write && access.coherence == Coherence::Weak)
        word = {allocation.byteHistories[wordStart].write, 0};
    } else if (isWhole) {
      record(access, lane, word);
      offset = stop;
    } else {
      ensureHistories(allocation.byteHistories, allocation.size + wordSize);
      std::fill_n(&allocation.byteHistories[wordStart], wordSize, word);
      word.write = splitWord;
    }
  }
}

std::byte *GlobalPort::admit(const Access &access, unsigned lane, uint32_t size) {
  DeviceAddress address = access.addresses[lane];
  Allocation &allocation = locate(access, lane, size);
  size_t offset = address - allocation.base;
  if (launch.observeAccess)
    launch.observeAccess(address, size, access.kind != AccessKind::Read);
  if (launch.detectGlobalRaces)
    recordBytes(access, lane, allocation, offset, size);
  if (access.kind == AccessKind::Write)
    allocation.setInitialized(offset, size, true);
  else if (!allocation.isHost() && std::memchr(&allocation.initialized[offset], 0, size))
    access.fail(Space::Global, lane,
                "reads uninitialized memory, at offset " + std::to_string(offset) +
                    " of an allocation of " + std::to_string(allocation.size) + " bytes");
  if (access.coherence == Coherence::Strong)
    ordering.noteStrongAccess(access.kind);
  return allocation.data + offset;
}

/// Does what `admit` does, for the lanes that stay within one allocation on the device, read only
/// what is initialized, and meet no history that needs thought. Returns the other lanes.
template <size_t Size, AccessKind Kind>
Mask GlobalPort::transferPlainly(const Access &access, Parts &parts) {
  Allocation &allocation = locate(access, firstLane(access.lanes), Size);
  if (allocation.isHost() || launch.observeAccess || access.coherence == Coherence::Strong)
    return access.lanes;
  // In locals, because a store of bytes could otherwise change any of them.
  const DeviceAddress base = allocation.base;
  const size_t lastOffset = allocation.size - Size;
  std::byte *const data = allocation.data;
  uint8_t *const initialized = allocation.initialized.get();
  const bool detectsRaces = launch.detectGlobalRaces;
  History *const words = allocation.wordHistories.get();
  History *const bytes = allocation.byteHistories.get();
  const Ordering::Shortcut shortcut = ordering.shortcut(access);

  Mask left = 0;
  for (Mask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    unsigned lane = firstLane(lanes);
    size_t offset = access.addresses[lane] - base;
    bool isPlain = offset <= lastOffset && (Kind == AccessKind::Write ||
                                            Chunk<Size>::load(initialized + offset).allHave(1));
    if (isPlain && detectsRaces && Size >= wordSize)
      isPlain = shortcut.record<Size / wordSize, Kind>(&words[offset / wordSize], lane);
    else if (isPlain && detectsRaces)
      isPlain = words[offset / wordSize].write == splitWord &&
                shortcut.record<Size, Kind>(&bytes[offset], lane);
    if (!isPlain) {
      left |= Mask{1} << lane;
    } else if (Kind == AccessKind::Read) {
      std::memcpy(&parts.bytes[lane * Size], data + offset, Size);
    } else {
      std::memcpy(data + offset, &parts.bytes[lane * Size], Size);
      Chunk<Size>::repeat(1).store(initialized + offset);
    }
  }
  return left;
}

void GlobalPort::transfer(const Access &access, Parts &parts) {
  withSize(access.size, [&]<size_t Size> {
    if (access.kind == AccessKind::Read)
      forEachLane(transferPlainly<Size, AccessKind::Read>(access, parts), [&](unsigned lane) {
        std::memcpy(&parts.bytes[lane * Size], admit(access, lane, Size), Size);
      });
    else
      forEachLane(transferPlainly<Size, AccessKind::Write>(access, parts), [&](unsigned lane) {
        std::memcpy(admit(access, lane, Size), &parts.bytes[lane * Size], Size);
      });
  });
}

} // namespace ingot::ptx
