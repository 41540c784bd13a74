// A decoded kernel: a flat list of simple instructions, each of which a whole warp runs at once.
#pragma once

#include "test/cuda/ptx/Type.h"

#include <array>
#include <vector>

namespace ingot::ptx {

inline constexpr unsigned warpSize = 32;

/// One bit for each lane of a warp.
using Mask = uint32_t;
inline constexpr Mask allLanes = ~Mask{0};

class Warp;
struct Instruction;

/// Runs an instruction in the given lanes, of which there is at least one.
using Handler = void (*)(Warp &, const Instruction &, Mask);

/// The index of a predicate, or of the row of the register file at which a value starts.
using Location = uint16_t;

enum class Flow : uint8_t {
  Next,
  /// Goes to the instruction whose index is `immediate`.
  Branch,
  /// Waits for the lanes that `members` names.
  Collective,
  /// Waits for the block at barrier number `immediate`.
  Barrier,
  Exit,
};

/// What a memory instruction says about other threads' accesses.
enum class Coherence : uint8_t {
  Weak,
  /// Atomic, volatile, relaxed, acquire or release: two such accesses do not race.
  Strong,
  /// `.nc`: the kernel never writes this memory.
  ReadOnly,
};

struct Instruction {
  Handler run = nullptr;
  int64_t immediate = 0;
  /// All ones if the guard is negated.
  Mask guardFlip = 0;
  uint32_t line = 0;
  Location guard = 0;
  Location members = 0;
  Flow flow = Flow::Next;
  Space space = Space::Generic;
  Coherence coherence = Coherence::Weak;
  /// For a barrier: every thread must reach this very instruction.
  bool isAligned = false;
  /// The results, then the sources.
  std::array<Location, 14> operands{};
};

/// A value that is known before a block starts. No instruction writes it.
struct Preset {
  enum Kind : uint8_t {
    Constant,
    /// `argument` is an offset, at which `bytes` bytes are read.
    Parameter,
    /// The address `argument` bytes into dynamic shared memory.
    DynamicShared,
    DynamicSharedSize,
    // For these four, `argument` is the axis.
    ThreadIndex,
    BlockSize,
    BlockIndex,
    GridSize,
    LaneIndex,
    WarpIndex,
    /// Bits 0, 1 and 2 of `argument` select the lanes below, at and above one's own.
    LaneMask,
  };

  Kind kind;
  Shape shape;
  uint64_t argument = 0;
  uint8_t bytes = 0;

  auto operator<=>(const Preset &) const = default;
};

struct SharedRegion {
  uint32_t start, size;
};

struct Program {
  struct PlacedPreset {
    Preset preset;
    Location location;
  };

  std::vector<Instruction> instructions;
  std::vector<PlacedPreset> presets;
  uint32_t rowCount = 0;
  uint32_t predicateCount = 0;
  uint32_t localBytes = 0;
  /// The static shared variables. There are gaps between them, so that an overrun is seen.
  std::vector<SharedRegion> sharedVariables;
  uint32_t dynamicSharedStart = 0;
  /// The size of the smallest access that may go to shared memory.
  uint32_t sharedGrain = 16;
};

} // namespace ingot::ptx
