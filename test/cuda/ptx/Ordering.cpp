// Hands out ticks as blocks start and threads meet.
#include "test/cuda/ptx/Ordering.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

/// Past the first, the stamps start again with the next block. No block may pass the second.
constexpr Stamp renewalStamp = 0x80000000, lastStamp = 0xFFFF0000;

} // namespace

Ordering::Ordering(GlobalMemory &memory, unsigned warpCount) : memory(memory), ticks(warpCount) {
  memory.nextStamp = std::max(memory.nextStamp, tickSize);
  launchTick = memory.nextStamp;
}

Stamp Ordering::takeTick(unsigned warp) {
  if (memory.nextStamp > lastStamp)
    throw Fault{0, "the block synchronizes more often than the interpreter can follow"};
  ticks[warp] = memory.nextStamp;
  memory.nextStamp += tickSize;
  warpOfTick.push_back(warp);
  return ticks[warp];
}

void Ordering::startBlock() {
  if (memory.nextStamp > renewalStamp) {
    memory.forgetAccesses();
    launchTick = memory.nextStamp = tickSize;
    meetings.clear();
    publications.clear();
  }
  blockTick = memory.nextStamp;
  hasFenced = seesPublications = false;
  startInterval();
}

void Ordering::startInterval() {
  intervalTick = memory.nextStamp;
  warpOfTick.clear();
  for (unsigned warp = 0; warp < ticks.size(); ++warp)
    takeTick(warp);
}

void Ordering::synchronizeLanes(unsigned warp, Mask lanes) {
  meetings.resize(ticks.size());
  Stamp tick = takeTick(warp);
  forEachLane(lanes, [&](unsigned lane) {
    forEachLane(lanes, [&](unsigned other) { meetings[warp][lane][other] = tick; });
  });
}

void Ordering::noteStrongAccess(AccessKind kind) {
  seesPublications |= kind != AccessKind::Write;
  if (kind == AccessKind::Read || !hasFenced)
    return;
  if (publications.empty() || publications.back().start != blockTick)
    publications.push_back({blockTick});
  publications.back().end = memory.nextStamp;
}

bool Ordering::isPublished(Stamp stamp) const {
  if (!seesPublications)
    return false;
  auto found = std::ranges::upper_bound(publications, stamp, {}, &Publication::end);
  return found != publications.end() && found->start <= stamp;
}

std::string Ordering::describeRace(const History &history, Stamp other) const {
  std::string text = other == history.write ? "races with a write by " : "races with a read by ";
  Stamp who = other & whoBits;
  if (other < blockTick)
    return text + "another block";
  if (who == severalWarps)
    return text + "other threads of the block";
  if (who == severalLanes)
    return text + "lanes of warp " + std::to_string(warpOf(other));
  return text + "thread " + std::to_string(warpOf(other) * warpSize + who) + " of the block";
}

} // namespace ingot::ptx
