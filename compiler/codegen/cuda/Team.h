// The threads of a block that share one result of a reduction.
#pragma once

#include "compiler/codegen/body/Accumulator.h"
#include "compiler/codegen/cuda/GpuBuilder.h"

namespace ingot {

/// The exponent of the largest power of two up to `value`, within `least` and `most`.
Dim floorLog2(GpuBuilder &b, const Dim &value, int64_t least, int64_t most);
Dim powerOfTwo(GpuBuilder &b, const Dim &exponent);

/// A block falls into teams whose size is a power of two, which the host may choose at run time.
struct Team {
  /// Of a team that is the whole block.
  static constexpr int64_t blockExponent = 8;
  static constexpr int64_t warpExponent = 5;

  Dim getSize(GpuBuilder &b) const { return powerOfTwo(b, exponent); }
  Dim countTeams(GpuBuilder &b) const { return powerOfTwo(b, blockExponent - exponent); }
  /// The number of the thread's team in its block, and of the thread in its team.
  Dim getNumber(GpuBuilder &b) const;
  Dim getMember(GpuBuilder &b) const;

  /// Merges the members' states in a fixed order. The first member has the result. The whole block
  /// must come here, and pass a barrier before it does so again if the team `spansWarps`.
  Values merge(GpuBuilder &b, Accumulator &accumulator, Values state) const;
  /// Whether it may, and so needs shared memory.
  bool spansWarps() const { return maxExponent > (areNeighbours ? warpExponent : 0); }

  /// Whether the members are neighbours. If not, neighbours are in neighbouring teams.
  bool areNeighbours = true;
  Dim exponent = 0;
  int64_t maxExponent = 0;
};

} // namespace ingot
