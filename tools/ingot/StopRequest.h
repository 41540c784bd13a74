// Turns Ctrl-C into an orderly end of a run.
#pragma once

#include "tools/ingot/Process.h"
#include "tools/ingot/Session.h"

#include <atomic>
#include <future>

namespace ingot::driver {

/// A checkpoint from between two calls resumes bit for bit, so the call under way gets a moment to
/// finish before it is cancelled. If the run still goes on, another Ctrl-C ends the process.
class StopRequest {
public:
  explicit StopRequest(Session &session);
  ~StopRequest();

  bool isMade() const { return made; }

private:
  void onInterrupt(Session &session);

  std::atomic<bool> made = false;
  std::promise<void> runEnded;
  std::future<void> ended = runEnded.get_future();
  InterruptHandler handler;
};

} // namespace ingot::driver
