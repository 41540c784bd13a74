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

/// Does what `admit` does for the common cases, and leaves the rest to it.
template <size_t Size, AccessKind Kind>
void GlobalPort::transferLanes(const Access &access, Parts &parts) {
  Allocation &allocation = locate(access, firstLane(access.lanes), Size);
  const bool isPlain =
      !allocation.isHost() && !launch.observeAccess && access.coherence != Coherence::Strong;
  const DeviceAddress base = allocation.base;
  const size_t limit = isPlain ? allocation.size - Size + 1 : 0;
  std::byte *const data = allocation.data;
  uint8_t *const initialized = allocation.initialized.get();
  History *const histories = launch.detectGlobalRaces ? allocation.wordHistories.get() : nullptr;
  const Stamp firstStamp = ordering.stampOf(access);
  const Stamp launchStart = ordering.launchStart(), blockStart = ordering.blockStart();

  auto recordWords = [&](unsigned lane, size_t offset) {
    for (size_t word = 0; word < Size / wordSize; ++word) {
      History &history = histories[offset / wordSize + word];
      if (history.write >= launchStart)
        recordBytes(access, lane, allocation, offset + word * wordSize, wordSize);
      else if (history.read < launchStart)
        (Kind == AccessKind::Read ? history.read : history.write) = firstStamp + lane;
      else if (Kind == AccessKind::Write || history.read >= blockStart)
        record(access, lane, history);
    }
  };
  forEachLane(access.lanes, [&](unsigned lane) {
    size_t offset = access.addresses[lane] - base;
    std::byte *bytes = nullptr;
    if (offset < limit &&
        (Kind == AccessKind::Write || Chunk<Size>::load(initialized + offset).allHave(1))) {
      bytes = data + offset;
      if (Kind == AccessKind::Write)
        Chunk<Size>::repeat(1).store(initialized + offset);
      if (histories && Size < wordSize)
        recordBytes(access, lane, allocation, offset, Size);
      else if (histories)
        recordWords(lane, offset);
    } else {
      bytes = admit(access, lane, Size);
    }
    if (Kind == AccessKind::Read)
      std::memcpy(&parts.bytes[lane * Size], bytes, Size);
    else
      std::memcpy(bytes, &parts.bytes[lane * Size], Size);
  });
}

void GlobalPort::transfer(const Access &access, Parts &parts) {
  withSize(access.size, [&]<size_t Size> {
    if (access.kind == AccessKind::Read)
      transferLanes<Size, AccessKind::Read>(access, parts);
    else
      transferLanes<Size, AccessKind::Write>(access, parts);
  });
}

} // namespace ingot::ptx
