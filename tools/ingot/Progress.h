// Shows on standard error how far a counted step has come.
#pragma once

#include "tools/ingot/Steps.h"

#include <chrono>

namespace ingot::driver {

/// A terminal gets one line that is redrawn. A log gets a new line every few seconds.
class Progress {
public:
  explicit Progress(const Step &step);

  /// Tells of a finished call. This is cheap when nothing is drawn.
  void update(int64_t calls, llvm::ArrayRef<Array> fetches);

  /// Leaves the final state on a line of its own.
  void finish(int64_t calls, llvm::ArrayRef<Array> fetches);

private:
  using Clock = std::chrono::steady_clock;

  void draw(int64_t calls, llvm::ArrayRef<Array> fetches, bool isFinal);

  const Step &step;
  bool isTerminal;
  Clock::time_point start = Clock::now();
  Clock::time_point lastDrawn = start;
};

} // namespace ingot::driver
