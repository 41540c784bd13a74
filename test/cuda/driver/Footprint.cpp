// Sets of address ranges.
#include "test/cuda/driver/Footprint.h"

#include <algorithm>

namespace ingot::driver {

void RangeSet::add(uint64_t begin, size_t size) {
  auto next = ends.upper_bound(begin);
  bool extendsPrevious = next != ends.begin() && std::prev(next)->second >= begin;
  uint64_t &end = (extendsPrevious ? std::prev(next) : ends.emplace_hint(next, begin, 0))->second;
  end = std::max(end, begin + size);
  for (; next != ends.end() && next->first <= end; next = ends.erase(next))
    end = std::max(end, next->second);
}

std::optional<uint64_t> RangeSet::firstCommonAddress(const RangeSet &other) const {
  auto ours = ends.begin();
  auto theirs = other.ends.begin();
  while (ours != ends.end() && theirs != other.ends.end()) {
    if (ours->second <= theirs->first)
      ++ours;
    else if (theirs->second <= ours->first)
      ++theirs;
    else
      return std::max(ours->first, theirs->first);
  }
  return std::nullopt;
}

std::optional<uint64_t> Footprint::conflictWith(const Footprint &other) const {
  if (auto address = writes.firstCommonAddress(other.writes))
    return address;
  if (auto address = writes.firstCommonAddress(other.reads))
    return address;
  return reads.firstCommonAddress(other.writes);
}

} // namespace ingot::driver
