// Whether a call should end early, because it was cancelled or ran out of time.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace ingot::runtime {

class Interruption {
public:
  /// 0 stands for no timeout.
  explicit Interruption(int64_t timeoutMilliseconds) : timeoutMilliseconds(timeoutMilliseconds) {}

  /// Starts a call's time, and forgets a cancel that came before it.
  void begin();

  /// Any thread may call this.
  void cancel() { state = State::Cancelled; }

  /// If false, `check` would do nothing. Costs one load.
  bool isPossible() const { return state.load(std::memory_order_relaxed) != State::Calm; }

  /// Throws Cancelled or DeadlineExceeded if the call should end.
  void check() const;

  /// The nanoseconds after which a waiting call has to `check` again, unless it is woken.
  std::optional<int64_t> timeLeft() const;

private:
  enum class State : uint8_t { Calm, Timed, Cancelled };

  std::atomic<State> state = State::Calm;
  int64_t timeoutMilliseconds;
  int64_t deadline = 0;
};

} // namespace ingot::runtime
