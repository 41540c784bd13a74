#include "runtime/gpu/Timeline.h"

namespace ingot::runtime::gpu {

void Timeline::recordEvent(size_t index) {
  const cuda::Driver &driver = context.driver;
  driver.check(driver.recordEvent(events[index].get(), stream), "record an event");
}

void Timeline::start(const Profile::Launch &command) {
  while (events.size() < 2 * commands.size() + 2)
    events.push_back(context.createEvent(0));
  started = command;
  recordEvent(2 * commands.size());
}

void Timeline::stop() {
  recordEvent(2 * commands.size() + 1);
  commands.push_back(started);
}

int64_t Timeline::nanosecondsBetween(size_t first, size_t last) const {
  const cuda::Driver &driver = context.driver;
  float milliseconds = 0;
  driver.check(driver.getElapsedTime(&milliseconds, events[first].get(), events[last].get()),
               "time a command");
  return static_cast<int64_t>(static_cast<double>(milliseconds) * millisecond);
}

void Timeline::collect(int64_t finish) {
  // The GPU's clock is not the host's, so times count back from the end of the last command.
  for (size_t index = 0; index < commands.size(); ++index) {
    Profile::Launch &command = commands[index];
    command.start = finish - nanosecondsBetween(2 * index, 2 * commands.size() - 1);
    command.end = command.start + nanosecondsBetween(2 * index, 2 * index + 1);
    profile.record(command);
  }
  commands.clear();
}

} // namespace ingot::runtime::gpu
