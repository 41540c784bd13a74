// What the thread that waits for interrupts does during a run.
#include "tools/ingot/StopRequest.h"

namespace ingot::driver {

StopRequest::StopRequest(Session &session) : handler([this, &session] { onInterrupt(session); }) {}

StopRequest::~StopRequest() { runEnded.set_value(); }

void StopRequest::onInterrupt(Session &session) {
  constexpr std::chrono::seconds patience(1);
  bool isRepeated = made.exchange(true);
  if (ended.wait_for(patience) == std::future_status::ready)
    return;
  if (isRepeated)
    exitInterrupted();
  session.cancel();
}

} // namespace ingot::driver
