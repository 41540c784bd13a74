// Runs the blocks of a launch, one after another, and gives instructions their way to memory.
#pragma once

#include "test/cuda/ptx/GlobalPort.h"
#include "test/cuda/ptx/SharedMemory.h"

namespace ingot::ptx {

class Block {
public:
  Block(const Program &program, const Launch &launch, GlobalMemory &memory, Statistics *statistics);

  Ordering ordering;
  GlobalPort global;
  SharedMemory shared;

  /// Runs the block at `blockIndex` to its end. Throws a Fault.
  void run(Dim3 blockIndex);

  /// Reads into `parts`, or writes from them, in any state space.
  void transfer(Access &access, Space space, Parts &parts);
  /// Checks an atomic update, and returns where the host keeps each lane's bytes.
  PerLane<std::byte *> admitUpdate(Access &access, Space space);
  /// For an access that does not go through `transfer`.
  void noteTraffic(const Access &access, Space space);

  std::span<const Warp> allWarps() const { return warps; }
  /// The warp to which a Fault belongs.
  const Warp &currentWarp() const { return *current; }
  Dim3 threadIndex(const Warp &warp, unsigned lane) const;

private:
  uint64_t valueOf(const Preset &preset, const Warp &warp, unsigned lane, Dim3 blockIndex) const;
  void setPreset(Warp &warp, const Program::PlacedPreset &placed, Dim3 blockIndex) const;
  const Warp *firstLiveWarp() const;
  void checkBarrier(const Warp &first);
  void passBarrier();
  void transferPrivate(const Access &access, Space space, Parts &parts) const;

  const Program &program;
  const Launch &launch;
  /// Null unless traffic is measured.
  Statistics *trafficStatistics;
  std::vector<Warp> warps;
  std::vector<Program::PlacedPreset> blockIndexPresets;
  const Warp *current = nullptr;
};

} // namespace ingot::ptx
