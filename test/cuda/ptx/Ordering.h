// Decides whether an earlier access to memory is ordered before a later one. If it is not, and one
// of them writes, they race.
//
// Blocks run one after another. Each warp takes a new tick when its block starts, after each
// barrier, and after each `bar.warp.sync`. An access is stamped with its warp's tick and its lane.
// So a few comparisons tell an earlier launch, an earlier block and an earlier barrier interval.
#pragma once

#include "test/cuda/ptx/Access.h"
#include "test/cuda/ptx/GlobalMemory.h"

namespace ingot::ptx {

/// From the top: the tick, whether the access was strong, and who made it. Zero is "never".
using Stamp = uint32_t;

/// The accesses to a piece of memory that later ones could race with.
struct History {
  Stamp write, read;
};

class Ordering {
public:
  Ordering(GlobalMemory &memory, unsigned warpCount);

  void startBlock();
  /// After a barrier of the whole block.
  void startInterval();
  void synchronizeLanes(unsigned warp, Mask lanes);

  /// A block that runs a fence and then a strong write publishes what it has written so far. A
  /// block that has made a strong read sees all that is published. This accepts the usual ways to
  /// let the last block finish a job, without checking that their counters are right.
  void fence() { hasFenced = true; }
  void noteStrongAccess(AccessKind kind);

  Stamp tickOf(const Warp &warp) const { return ticks[warp.index]; }
  /// The stamp of lane 0; each other lane adds its number.
  Stamp stampOf(const Access &access) const {
    return tickOf(access.warp) | (access.coherence == Coherence::Strong ? strong : 0);
  }
  Stamp launchStart() const { return launchTick; }

  /// `record` for a weak access, in the cases that take a few comparisons.
  struct Shortcut {
    const Ordering &ordering;
    Stamp launchTick, blockTick, tick;

    /// Returns false if some history needs the full `record`, which may then be given all of them.
    template <size_t Count, AccessKind Kind>
    [[gnu::always_inline]] bool record(History *histories, unsigned lane) const;
  };
  Shortcut shortcut(const Access &access) const {
    return {*this, launchTick, blockTick, tickOf(access.warp)};
  }

  /// Adds an access to a history. Returns the stamp of one that it races with, or zero.
  Stamp record(History &history, Stamp stamp, AccessKind kind) const;
  /// Continues a sentence about an access that races with `other`.
  std::string describeRace(const History &history, Stamp other) const;

private:
  static constexpr Stamp severalLanes = 32, severalWarps = 33, whoBits = 63;
  static constexpr Stamp strong = 64;
  static constexpr Stamp tickSize = 128;

  struct Publication {
    Stamp start, end;
  };

  Stamp takeTick(unsigned warp);
  unsigned warpOf(Stamp stamp) const { return warpOfTick[(stamp - intervalTick) / tickSize]; }
  bool isPublished(Stamp stamp) const;
  bool isOrdered(Stamp earlier, Stamp later) const;
  Stamp merge(Stamp earlier, Stamp later) const;

  GlobalMemory &memory;
  Stamp launchTick, blockTick = 0, intervalTick = 0;
  std::vector<Stamp> ticks;
  /// For the ticks of this interval.
  std::vector<uint8_t> warpOfTick;
  /// For each warp and two of its lanes, the tick after they last met. Empty until any do.
  std::vector<PerLane<PerLane<Stamp>>> meetings;
  std::vector<Publication> publications;
  bool hasFenced = false, seesPublications = false;
};

inline bool Ordering::isOrdered(Stamp earlier, Stamp later) const {
  if (earlier < intervalTick)
    return earlier < launchTick || earlier >= blockTick || isPublished(earlier);
  Stamp who = earlier & whoBits, lane = later & whoBits;
  if (who == severalWarps)
    return false;
  if (earlier / tickSize == later / tickSize)
    return who == lane;
  unsigned warp = warpOf(later);
  if (warpOf(earlier) != warp)
    return false;
  // Which of several lanes it was is not known, so any meeting counts.
  return who == lane || earlier < meetings[warp][lane][who == severalLanes ? lane : who];
}

/// A stamp that races with whatever either of the two races with.
inline Stamp Ordering::merge(Stamp earlier, Stamp later) const {
  if (isOrdered(earlier, later))
    return later;
  if (earlier < blockTick || (earlier & whoBits) == severalWarps)
    return earlier;
  return (later & ~whoBits) | (warpOf(earlier) == warpOf(later) ? severalLanes : severalWarps);
}

inline Stamp Ordering::record(History &history, Stamp stamp, AccessKind kind) const {
  bool isStrong = (stamp & strong) != 0;
  if (!(isStrong && (history.write & strong)) && !isOrdered(history.write, stamp))
    return history.write;
  if (kind == AccessKind::Read) {
    if (!isStrong)
      history.read = merge(history.read, stamp);
    return 0;
  }
  if (!isOrdered(history.read, stamp))
    return history.read;
  history.write = isStrong ? merge(history.write, stamp) : stamp;
  return 0;
}

template <size_t Count, AccessKind Kind>
inline bool Ordering::Shortcut::record(History *histories, unsigned lane) const {
  for (History &history : std::span(histories, Count)) {
    if (history.write >= launchTick)
      return false;
    if (history.read < launchTick)
      (Kind == AccessKind::Read ? history.read : history.write) = tick + lane;
    else if (Kind == AccessKind::Write)
      return false;
    else if (history.read >= blockTick)
      history.read = ordering.merge(history.read, tick + lane);
  }
  return true;
}

} // namespace ingot::ptx
