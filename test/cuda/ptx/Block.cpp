// The warps of a block take turns, each running as far as the next barrier.
#include "test/cuda/ptx/Block.h"

#include "test/cuda/ptx/Traffic.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

unsigned warpCountOf(const Launch &launch) {
  return (launch.block.count() + warpSize - 1) / warpSize;
}

uint32_t along(Dim3 sizes, uint64_t axis) { return std::array{sizes.x, sizes.y, sizes.z}[axis]; }

bool differsByLane(Preset::Kind kind) {
  return kind == Preset::ThreadIndex || kind == Preset::LaneIndex || kind == Preset::LaneMask;
}

Space spaceOf(uint64_t genericAddress) {
  for (Space space : {Space::Shared, Space::Local, Space::Parameter})
    if (genericAddress >> 32 == windowOf(space) >> 32)
      return space;
  return Space::Global;
}

/// Calls `visit` for each state space that an access reaches, with the access narrowed to it.
template <class Visit>
void forEachSpace(Access &access, Space space, Visit visit) {
  if (space != Space::Generic) {
    access.checkAlignment(space);
    visit(space);
    return;
  }
  for (Mask left = access.lanes; left != 0; left &= ~access.lanes) {
    space = spaceOf(access.addresses[firstLane(left)]);
    access.lanes = 0;
    forEachLane(left, [&](unsigned lane) {
      if (spaceOf(access.addresses[lane]) != space)
        return;
      access.lanes |= Mask{1} << lane;
      access.addresses[lane] -= windowOf(space);
    });
    access.checkAlignment(space);
    visit(space);
  }
}

} // namespace

Block::Block(const Program &program, const Launch &launch, GlobalMemory &memory,
             Statistics *statistics)
    : ordering(memory, warpCountOf(launch)), global(memory, ordering, launch),
      shared(program, launch.dynamicSharedBytes, ordering), program(program), launch(launch),
      trafficStatistics(launch.measureTraffic ? statistics : nullptr) {
  warps.reserve(warpCountOf(launch));
  for (unsigned index = 0; index < warpCountOf(launch); ++index) {
    uint64_t threads = std::min<uint64_t>(launch.block.count() - index * warpSize, warpSize);
    Warp &warp = warps.emplace_back(*this, program, index, allLanes >> (warpSize - threads));
    for (const Program::PlacedPreset &placed : program.presets)
      setPreset(warp, placed, {});
  }
  for (const Program::PlacedPreset &placed : program.presets)
    if (placed.preset.kind == Preset::BlockIndex)
      blockIndexPresets.push_back(placed);
}

Dim3 Block::threadIndex(const Warp &warp, unsigned lane) const {
  uint32_t thread = warp.index * warpSize + lane;
  Dim3 sizes = launch.block;
  return {thread % sizes.x, thread / sizes.x % sizes.y, thread / sizes.x / sizes.y};
}

uint64_t Block::valueOf(const Preset &preset, const Warp &warp, unsigned lane,
                        Dim3 blockIndex) const {
  uint64_t argument = preset.argument;
  switch (preset.kind) {
  case Preset::Constant:
    return argument;
  case Preset::Parameter: {
    uint64_t bits = 0;
    std::memcpy(&bits, &launch.parameters[argument], preset.bytes);
    return bits;
  }
  case Preset::DynamicShared:
    return program.dynamicSharedStart + argument;
  case Preset::DynamicSharedSize:
    return launch.dynamicSharedBytes;
  case Preset::ThreadIndex:
    return along(threadIndex(warp, lane), argument);
  case Preset::BlockSize:
    return along(launch.block, argument);
  case Preset::BlockIndex:
    return along(blockIndex, argument);
  case Preset::GridSize:
    return along(launch.grid, argument);
  case Preset::LaneIndex:
    return lane;
  case Preset::WarpIndex:
    return warp.index;
  case Preset::LaneMask: {
    Mask own = Mask{1} << lane, below = own - 1;
    return (argument & 1 ? below : 0) | (argument & 2 ? own : 0) |
           (argument & 4 ? ~(below | own) : 0);
  }
  }
  __builtin_unreachable();
}

void Block::setPreset(Warp &warp, const Program::PlacedPreset &placed, Dim3 blockIndex) const {
  const auto &[preset, location] = placed;
  uint64_t value = valueOf(preset, warp, 0, blockIndex);
  if (preset.shape == Shape::Predicate)
    warp.setPredicate(location, value != 0 ? allLanes : 0, allLanes);
  else if (preset.shape == Shape::Wide)
    std::fill_n(warp.lanesAt<uint64_t>(location), warpSize, value);
  else if (!differsByLane(preset.kind))
    std::fill_n(warp.lanesAt<uint32_t>(location), warpSize, value);
  else
    forEachLane(warp.threads, [&](unsigned lane) {
      warp.lanesAt<uint32_t>(placed.location)[lane] =
          valueOf(placed.preset, warp, lane, blockIndex);
    });
}

void Block::run(Dim3 blockIndex) {
  current = warps.data();
  ordering.startBlock();
  shared.startBlock();
  for (Warp &warp : warps) {
    for (const Program::PlacedPreset &placed : blockIndexPresets)
      setPreset(warp, placed, blockIndex);
    warp.restart();
  }
  while (true) {
    for (Warp &warp : warps) {
      current = &warp;
      warp.run();
    }
    const Warp *first = firstLiveWarp();
    if (!first)
      return;
    checkBarrier(*first);
    passBarrier();
  }
}

const Warp *Block::firstLiveWarp() const {
  auto found = std::ranges::find_if(warps, [](const Warp &warp) { return warp.liveLanes() != 0; });
  return found == warps.end() ? nullptr : &*found;
}

/// A GPU lets a barrier pass without the threads that have exited, but CUDA does not promise it.
void Block::checkBarrier(const Warp &first) {
  current = &first;
  const auto [barrier, arrived] = first.groups().front();
  auto fail = [&](const Warp &warp, Mask lanes, const std::string &what) {
    std::string thread = std::to_string(warp.index * warpSize + firstLane(lanes));
    throw Fault{firstLane(arrived),
                "divergent barrier: thread " + thread + " of the block " + what};
  };
  for (const Warp &warp : warps) {
    if (Mask exited = warp.threads & ~warp.liveLanes())
      fail(warp, exited, "has exited");
    for (auto [other, lanes] : warp.groups())
      if (other != barrier &&
          (other->isAligned || barrier->isAligned || other->immediate != barrier->immediate))
        fail(warp, lanes, "waits on line " + std::to_string(other->line));
  }
}

void Block::passBarrier() {
  for (Warp &warp : warps)
    for (auto [barrier, lanes] : warp.groups())
      if (barrier->run)
        barrier->run(warp, *barrier, lanes);
  for (Warp &warp : warps)
    warp.leaveBarrier();
  ordering.startInterval();
  shared.startInterval();
}

void Block::transferPrivate(const Access &access, Space space, Parts &parts) const {
  forEachLane(access.lanes, [&](unsigned lane) {
    std::span<const std::byte> memory = launch.parameters;
    if (space == Space::Local)
      memory = access.warp.localMemory(lane);
    uint64_t address = access.addresses[lane];
    if (address >= memory.size() || access.size > memory.size() - address)
      access.fail(space, lane, "is out of bounds");
    std::byte *part = &parts.bytes[lane * access.size];
    if (access.kind == AccessKind::Read)
      std::memcpy(part, &memory[address], access.size);
    else if (space == Space::Local)
      std::memcpy(&access.warp.localMemory(lane)[address], part, access.size);
    else
      access.fail(space, lane, "is to memory that can only be read");
  });
}

void Block::noteTraffic(const Access &access, Space space) {
  if (trafficStatistics)
    measureTraffic(access, space, *trafficStatistics);
}

void Block::transfer(Access &access, Space space, Parts &parts) {
  forEachSpace(access, space, [&](Space actual) {
    noteTraffic(access, actual);
    if (actual == Space::Shared)
      shared.transfer(access, parts);
    else if (actual == Space::Global)
      global.transfer(access, parts);
    else
      transferPrivate(access, actual, parts);
  });
}

PerLane<std::byte *> Block::admitUpdate(Access &access, Space space) {
  PerLane<std::byte *> places{};
  forEachSpace(access, space, [&](Space actual) {
    if (actual == Space::Shared)
      shared.admitUpdate(access);
    else if (actual != Space::Global)
      access.fail(actual, firstLane(access.lanes), "is not in global or shared memory");
    forEachLane(access.lanes, [&](unsigned lane) {
      places[lane] = actual == Space::Shared ? shared.bytes() + access.addresses[lane]
                                             : global.admit(access, lane, access.size);
    });
  });
  return places;
}

} // namespace ingot::ptx
