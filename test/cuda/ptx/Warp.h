// The threads of a warp: their registers, and where each is in the program.
#pragma once

#include "test/cuda/ptx/Program.h"

#include <bit>
#include <cstddef>
#include <span>

namespace ingot::ptx {

class Block;

inline unsigned firstLane(Mask lanes) { return std::countr_zero(lanes); }
inline bool hasLane(Mask lanes, unsigned lane) { return (lanes & (Mask{1} << lane)) != 0; }

template <class Visit>
[[gnu::always_inline]] inline void forEachLane(Mask lanes, Visit visit) {
  if (lanes == allLanes) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      visit(lane);
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1)
    visit(firstLane(lanes));
}

template <class T>
using PerLane = std::array<T, warpSize>;

class Warp {
public:
  /// Lanes that are at the same instruction.
  struct Group {
    const Instruction *next;
    Mask lanes;
  };

  Warp(Block &block, const Program &program, unsigned index, Mask threads);

  Block &block;
  const unsigned index;
  /// The lanes that hold a thread.
  const Mask threads;

  /// The lanes of a narrow value as 32-bit words, or of a wide value as 64-bit words. The bits
  /// above an 8-bit or a 16-bit value mean nothing.
  template <class Word>
  Word *lanesAt(Location location) {
    return reinterpret_cast<Word *>(&rows[location]);
  }
  template <class Word>
  [[gnu::always_inline]] void set(Location location, const PerLane<Word> &values, Mask lanes);
  Mask predicate(Location location) const { return predicates[location]; }
  void setPredicate(Location location, Mask values, Mask lanes) {
    predicates[location] = (predicates[location] & ~lanes) | (values & lanes);
  }
  std::span<std::byte> localMemory(unsigned lane) {
    return std::span(locals).subspan(size_t{lane} * program.localBytes, program.localBytes);
  }

  void restart();
  /// Runs until every thread has exited or is at a barrier.
  void run();
  void leaveBarrier();

  /// Where the threads that have not exited are.
  std::span<const Group> groups() const { return parked; }
  Mask liveLanes() const { return live; }
  const Instruction &currentInstruction() const { return *current; }
  uint64_t instructionCount() const { return executed; }

private:
  struct alignas(64) Row {
    PerLane<uint32_t> words;
  };

  bool runNextGroup();
  void runGroup(Group group, const Instruction *stop);
  void divert(const Instruction &instruction, Mask lanes);
  void park(const Instruction *next, Mask lanes);
  Mask missingLanes(const Instruction &collective, Mask arrived);

  const Program &program;
  std::vector<Row> rows;
  std::vector<Mask> predicates;
  std::vector<std::byte> locals;
  std::vector<Group> parked;
  const Instruction *current;
  Mask live = 0;
  /// The lanes that wait at a barrier or a collective, and those of them at a barrier.
  Mask waiting = 0, atBarrier = 0;
  uint64_t executed = 0;
};

template <class Word>
inline void Warp::set(Location location, const PerLane<Word> &values, Mask lanes) {
  Word *target = lanesAt<Word>(location);
  if (lanes == allLanes) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      target[lane] = values[lane];
    return;
  }
  // Hiding the constant keeps this a blend. Masked stores are slow on some hosts.
  Word one = 1;
  asm("" : "+r"(one));
#pragma clang loop unroll(disable)
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    Word chosen = Word{0} - ((lanes >> lane) & one);
    target[lane] = (values[lane] & chosen) | (target[lane] & ~chosen);
  }
}

} // namespace ingot::ptx
