// The bytes that one operation read and wrote, to tell whether it races with another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

namespace ingot::driver {

class RangeSet {
public:
  void add(uint64_t begin, size_t size);
  std::optional<uint64_t> firstCommonAddress(const RangeSet &other) const;

  /// From each range's beginning to its end. No two of them touch.
  const std::map<uint64_t, uint64_t> &ranges() const { return ends; }

private:
  std::map<uint64_t, uint64_t> ends;
};

struct Footprint {
  RangeSet reads, writes;

  /// An address that both touch, and one of them writes.
  std::optional<uint64_t> conflictWith(const Footprint &other) const;
};

} // namespace ingot::driver
