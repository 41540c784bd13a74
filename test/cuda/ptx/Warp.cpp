// Runs a warp. Of the lanes that can run, those earliest in the program go first, which brings
// lanes that took different branches together again.
#include "test/cuda/ptx/Warp.h"

#include "test/cuda/ptx/Errors.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

/// What registers and local memory hold before they are written: a NaN, and no valid address.
constexpr uint32_t poison = 0xFFFFFFFF;

} // namespace

Warp::Warp(Block &block, const Program &program, unsigned index, Mask threads)
    : block(block), index(index), threads(threads), program(program),
      predicates(program.predicateCount),
      locals(size_t{program.localBytes} * std::popcount(threads), static_cast<std::byte>(poison)),
      current(program.instructions.data()) {
  Row poisoned;
  poisoned.words.fill(poison);
  rows.assign(program.rowCount, poisoned);
}

void Warp::restart() {
  live = threads;
  park(program.instructions.data(), threads);
}

void Warp::park(const Instruction *next, Mask lanes) {
  if (lanes == 0)
    return;
  auto position = std::ranges::lower_bound(parked, next, {}, &Group::next);
  if (position != parked.end() && position->next == next)
    position->lanes |= lanes;
  else
    parked.insert(position, {next, lanes});
}

Mask Warp::missingLanes(const Instruction &collective, Mask arrived) {
  if (arrived == live)
    return 0;
  const Mask *members = lanesAt<Mask>(collective.members);
  Mask named = 0;
  forEachLane(arrived, [&](unsigned lane) { named |= members[lane]; });
  return named & live & ~arrived;
}

/// Sends lanes wherever an instruction takes them, if that is not the next one.
void Warp::divert(const Instruction &instruction, Mask lanes) {
  if (instruction.flow == Flow::Branch) {
    park(&program.instructions[instruction.immediate], lanes);
  } else if (instruction.flow == Flow::Exit) {
    live &= ~lanes;
    // A collective does not wait for lanes that have exited.
    waiting = atBarrier;
  } else {
    waiting |= lanes;
    if (instruction.flow == Flow::Barrier)
      atBarrier |= lanes;
    park(&instruction, lanes);
  }
}

void Warp::runGroup(Group group, const Instruction *stop) {
  const Instruction *next = group.next;
  const Mask *guards = predicates.data();
  uint64_t count = 0;
  while (next != stop) {
    const Instruction &instruction = *next++;
    Mask lanes = group.lanes & (guards[instruction.guard] ^ instruction.guardFlip);
    ++count;
    if (lanes == 0)
      continue;
    current = &instruction;
    if (instruction.flow == Flow::Next || (instruction.flow == Flow::Collective &&
                                           missingLanes(instruction, lanes) == 0)) [[likely]] {
      instruction.run(*this, instruction, lanes);
    } else if (instruction.flow == Flow::Branch && lanes == group.lanes && waiting == 0 &&
               (!stop || &program.instructions[instruction.immediate] <= stop)) {
      // These lanes are still the earliest.
      next = &program.instructions[instruction.immediate];
    } else {
      divert(instruction, lanes);
      group.lanes &= ~lanes;
      break;
    }
  }
  executed += count;
  park(next, group.lanes);
}

bool Warp::runNextGroup() {
  auto first = std::ranges::find_if(parked, [&](Group group) { return group.lanes & ~waiting; });
  if (first == parked.end())
    return false;
  Group group = *first;
  auto following = parked.erase(first);
  waiting &= ~group.lanes;
  runGroup(group, following == parked.end() ? nullptr : following->next);
  return true;
}

void Warp::run() {
  while (runNextGroup())
    continue;
  for (Group group : parked) {
    if (group.next->flow != Flow::Collective)
      continue;
    current = group.next;
    throw Fault{firstLane(group.lanes), "divergent warp operation: it names the lanes " +
                                            hexadecimal(missingLanes(*current, group.lanes)) +
                                            ", which do not reach it"};
  }
  if (!parked.empty())
    current = parked.front().next;
}

void Warp::leaveBarrier() {
  for (Group &group : parked)
    ++group.next;
  waiting = atBarrier = 0;
}

} // namespace ingot::ptx
