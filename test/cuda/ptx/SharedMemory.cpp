// Bounds, initialization, asynchronous copies and races in shared memory.
#include "test/cuda/ptx/SharedMemory.h"

#include <algorithm>
#include <utility>

namespace ingot::ptx {
namespace {

/// The log is checked and emptied when it has this many entries.
constexpr size_t maxEntries = 1 << 14;

} // namespace

SharedMemory::SharedMemory(const Program &program, uint32_t dynamicBytes, const Ordering &ordering)
    : ordering(ordering), variables(program.sharedVariables),
      size(alignUp(program.dynamicSharedStart + dynamicBytes, 16)),
      grainShift(std::countr_zero(program.sharedGrain)), data(size), states(size), readMarks(size) {
  variables.push_back({program.dynamicSharedStart, dynamicBytes});
}

void SharedMemory::startBlock() {
  startInterval();
  for (SharedRegion variable : variables)
    std::fill_n(states.begin() + variable.start, variable.size, Usable | Settled);
  grains.clear();
  copies.clear();
}

void SharedMemory::startInterval() {
  for (uint8_t &state : states)
    state |= Settled;
  std::ranges::fill(readMarks, 0);
  entryCount = 0;
}

SharedMemory::Entry &SharedMemory::append() {
  if (entryCount == entries.size())
    entries.emplace_back();
  return entries[entryCount++];
}

const SharedMemory::Entry &SharedMemory::log(const Access &access) {
  Entry &entry = append();
  uint64_t highBits = 0;
  uint32_t highest = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    entry.offsets[lane] = access.addresses[lane];
    highBits |= access.addresses[lane];
    highest = std::max(highest, entry.offsets[lane]);
  }
  if (highBits >> 32 != 0 || highest >= size)
    forEachLane(access.lanes, [&](unsigned lane) {
      if (access.addresses[lane] >= size)
        access.fail(Space::Shared, lane, "is out of bounds");
    });
  entry.lanes = access.lanes;
  entry.firstStamp = ordering.stampOf(access);
  entry.line = access.warp.currentInstruction().line;
  entry.size = access.size;
  entry.kind = access.kind;
  return entry;
}

/// Returns false if there is cause for suspicion.
template <size_t Size>
bool SharedMemory::read(const Entry &entry, Parts &parts) {
  const std::byte *bytes = data.data();
  const uint8_t *state = states.data();
  uint8_t *marks = readMarks.data();
  auto common = Chunk<Size>::repeat(0xFF);
  forEachLane(entry.lanes, [&](unsigned lane) {
    uint32_t offset = entry.offsets[lane];
    std::memcpy(&parts.bytes[lane * Size], bytes + offset, Size);
    common = common & Chunk<Size>::load(state + offset);
    Chunk<Size>::repeat(1).store(marks + offset);
  });
  return common.allHave(Initialized | Settled);
}

/// Returns false if there is cause for suspicion.
template <size_t Size>
bool SharedMemory::write(const Entry &entry, const Parts &parts) {
  using Bytes = Chunk<Size>;
  std::byte *bytes = data.data();
  uint8_t *state = states.data();
  const uint8_t *marks = readMarks.data();
  Bytes common = Bytes::repeat(0xFF), anyMarks;
  forEachLane(entry.lanes, [&](unsigned lane) {
    uint32_t offset = entry.offsets[lane];
    std::memcpy(bytes + offset, &parts.bytes[lane * Size], Size);
    Bytes old = Bytes::load(state + offset);
    common = common & old;
    anyMarks = anyMarks | Bytes::load(marks + offset);
    ((old & Bytes::repeat(Usable)) | Bytes::repeat(Initialized)).store(state + offset);
  });
  return common.allHave(Usable | Settled) && anyMarks == Bytes();
}

void SharedMemory::transfer(const Access &access, Parts &parts) {
  const Entry &entry = log(access);
  bool isClear = false;
  withSize(access.size, [&]<size_t Size> {
    isClear =
        access.kind == AccessKind::Read ? read<Size>(entry, parts) : write<Size>(entry, parts);
  });
  if (isClear && entryCount < maxEntries)
    return;
  checkStates(access);
  checkRaces(access);
}

void SharedMemory::admitUpdate(const Access &access) {
  const Entry &entry = log(access);
  checkStates(access);
  setStates(entry, Usable | Initialized);
  checkRaces(access);
}

void SharedMemory::setStates(const Entry &entry, uint8_t state) {
  uint8_t *first = states.data();
  withSize(entry.size, [&]<size_t Size> {
    forEachLane(entry.lanes, [&](unsigned lane) {
      Chunk<Size>::repeat(state).store(first + entry.offsets[lane]);
    });
  });
}

bool SharedMemory::isWithinVariable(uint64_t offset) const {
  return std::ranges::any_of(
      variables, [&](SharedRegion variable) { return offset - variable.start < variable.size; });
}

void SharedMemory::checkStates(const Access &access) const {
  forEachLane(access.lanes, [&](unsigned lane) {
    for (uint32_t byte = 0; byte < access.size; ++byte) {
      uint64_t offset = access.addresses[lane] + byte;
      if (!(states[offset] & Usable))
        access.fail(Space::Shared, lane,
                    isWithinVariable(offset) ? "comes before the wait for a cp.async to there"
                                             : "is out of bounds");
      if (!(states[offset] & Initialized))
        access.fail(Space::Shared, lane, "reads uninitialized memory");
    }
  });
}

/// Only the last entry, which is that of `access`, can race: the others gave no cause.
void SharedMemory::checkRaces(const Access &access) {
  grains.resize(size >> grainShift);
  for (const Entry &entry : std::span(entries).first(std::exchange(entryCount, 0))) {
    forEachLane(entry.lanes, [&](unsigned lane) {
      for (Grain &grain :
           std::span(grains).subspan(entry.offsets[lane] >> grainShift, entry.size >> grainShift)) {
        if (Stamp other = ordering.record(grain.history, entry.firstStamp + lane, entry.kind)) {
          uint32_t line = other == grain.history.write ? grain.writeLine : grain.readLine;
          access.fail(Space::Shared, lane,
                      ordering.describeRace(grain.history, other) + " on line " +
                          std::to_string(line));
        }
        (entry.kind == AccessKind::Read ? grain.readLine : grain.writeLine) = entry.line;
      }
    });
  }
}

void SharedMemory::startCopy(const Access &access, Parts &parts) {
  copies.resize(std::max<size_t>(copies.size(), access.warp.index + 1));
  Copies &own = copies[access.warp.index];
  size_t position = entryCount;
  transfer(access, parts);
  own.inFlight.push_back({entries[position], own.openGroups});
  setStates(entries[position], 0);
}

void SharedMemory::commitCopies(const Warp &warp, Mask lanes) {
  if (warp.index < copies.size())
    forEachLane(lanes, [&](unsigned lane) { ++copies[warp.index].openGroups[lane]; });
}

void SharedMemory::awaitCopies(const Warp &warp, Mask lanes, uint32_t pendingGroups) {
  if (warp.index >= copies.size())
    return;
  Copies &own = copies[warp.index];
  for (Copies::Copy &copy : own.inFlight) {
    Mask done = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      done |= Mask{own.openGroups[lane] - copy.groups[lane] > pendingGroups} << lane;
    done &= lanes & copy.entry.lanes;
    if (done == 0)
      continue;
    // To other threads, the write happens now.
    Entry &entry = append();
    entry = copy.entry;
    entry.lanes = done;
    entry.firstStamp = ordering.tickOf(warp);
    setStates(entry, Usable | Initialized);
    copy.entry.lanes &= ~done;
  }
  std::erase_if(own.inFlight, [](const Copies::Copy &copy) { return copy.entry.lanes == 0; });
}

} // namespace ingot::ptx
