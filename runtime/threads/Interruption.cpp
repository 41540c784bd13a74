#include "runtime/threads/Interruption.h"

#include "runtime/support/Clock.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace ingot::runtime {

/// Some thirty years, and far from overflowing in nanoseconds.
static constexpr int64_t longestTimeoutMilliseconds = 1'000'000'000'000;

void Interruption::begin() {
  if (timeoutMilliseconds > 0)
    deadline = now() + std::min(timeoutMilliseconds, longestTimeoutMilliseconds) * millisecond;
  state.store(timeoutMilliseconds > 0 ? State::Timed : State::Calm, std::memory_order_relaxed);
}

void Interruption::check() const {
  State current = state.load(std::memory_order_relaxed);
  if (current == State::Cancelled)
    throw Error(IngotCancelled, {"the call was cancelled"});
  if (current == State::Timed && roughlyNow() >= deadline)
    throw Error(IngotDeadlineExceeded,
                {"the call took longer than timeout_ms, which is ", timeoutMilliseconds});
}

std::optional<int64_t> Interruption::timeLeft() const {
  if (timeoutMilliseconds == 0)
    return std::nullopt;
  return std::max(deadline - now(), millisecond); // `check` uses a clock that lags
}

} // namespace ingot::runtime
