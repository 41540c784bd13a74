// Monotonic time in nanoseconds.
#pragma once

#include <cstdint>
#include <ctime>

namespace ingot::runtime {

constexpr int64_t microsecond = 1000;
constexpr int64_t millisecond = 1000 * microsecond;
constexpr int64_t second = 1000 * millisecond;

inline int64_t readClock(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

inline int64_t now() { return readClock(CLOCK_MONOTONIC); }

/// Several times cheaper than `now`, and up to a scheduler tick behind it.
inline int64_t roughlyNow() { return readClock(CLOCK_MONOTONIC_COARSE); }

} // namespace ingot::runtime
