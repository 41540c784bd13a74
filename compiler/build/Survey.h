// The walk over the whole program that comes before any entry is built. It checks every node, and
// fixes the variables, slots, iterators and devices, and the types of the feeds.
#pragma once

#include "compiler/build/Walk.h"

namespace ingot {

/// What the survey finds for one entry.
struct EntryFacts {
  /// Each has a shape.
  std::vector<FeedType> feedTypes;
  const KnownResults *knownResults;
};

struct Survey {
  /// In the order of the program's.
  std::vector<EntryFacts> entries;
  /// The first holds wherever only placeholders are fed, in their own shapes.
  std::deque<KnownResults> knownResults;
};

/// Throws a ProgramError or a LocatedError.
Survey survey(BuildState &state);

} // namespace ingot
