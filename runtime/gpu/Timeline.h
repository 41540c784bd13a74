// Times the commands of a stream for the profile, with an event before and after each.
#pragma once

#include "runtime/gpu/Context.h"
#include "runtime/session/Profile.h"

namespace ingot::runtime::gpu {

class Timeline {
public:
  Timeline(const Context &context, cuda::Stream *stream, Profile &profile)
      : context(context), stream(stream), profile(profile) {}

  /// `command` lacks only its times.
  void start(const Profile::Launch &command);
  void stop();

  /// Whether it is time to wait for the stream, so that the events can be used again.
  bool isLong() const { return commands.size() >= 1024; }

  /// Hands the commands to the profile. The stream has just finished, at the host's time `finish`.
  void collect(int64_t finish);

private:
  void recordEvent(size_t index);
  int64_t nanosecondsBetween(size_t first, size_t last) const;

  const Context &context;
  cuda::Stream *stream;
  Profile &profile;
  Profile::Launch started = {};
  std::vector<Profile::Launch> commands;
  /// Two for each command.
  std::vector<Owned<cuda::Event>> events;
};

} // namespace ingot::runtime::gpu
