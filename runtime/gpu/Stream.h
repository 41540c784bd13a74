// Submits a session's commands to the driver in order. Launches are held back until something else
// comes, so that those which repeat can go as one graph. The context must be current.
#pragma once

#include "runtime/gpu/Graphs.h"
#include "runtime/gpu/Timeline.h"
#include "runtime/session/Options.h"

#include <optional>

namespace ingot::runtime::gpu {

class Stream {
public:
  Stream(const Context &context, const Options &options, Profile &profile);

  /// The entry that later commands are profiled under; null for none.
  void setEntry(const EntrySpec *spec) { entry = spec; }

  void launch(const IngotSite &site, const Kernel &kernel, int64_t blocks,
              const int64_t *arguments);
  // The host's side of a copy must be pinned, and left alone until the copy has run.
  void upload(const IngotSite &site, void *target, const void *source, int64_t bytes);
  void download(const IngotSite &site, void *target, const void *source, int64_t bytes);
  void copy(const IngotSite &site, void *target, const void *source, int64_t bytes);
  void clear(void *target, int64_t bytes);

  /// Submits the launches that are held back. If that fails, they are dropped.
  void flush();
  /// Comes between the rounds of a loop. It keeps the GPU busy, and the host from getting so far
  /// ahead that a cancel would take long.
  void pace();
  /// Waits for all that has been submitted. It is free if that has been done.
  void synchronize();
  bool needsSynchronizing() const { return timeline && timeline->isLong(); }

  /// Whether a call may return while the GPU works. That takes one stream for the caller and all
  /// shared sessions, whose order then does what waiting would.
  bool canOutlastCall() const { return isCommon && !timeline; }
  /// Ends such a call.
  void leaveRunning();
  /// Waits for what the last call left running, without touching the caller's stream.
  void awaitLastCall() noexcept;

  /// Writes the counts of what has been submitted.
  void report(JsonWriter &json) const;

private:
  template <typename Command>
  void submit(Profile::Kind kind, const IngotSite &site, int64_t bytes, Command command);
  void launchOne(size_t index);
  void submitLaunches();

  const Context &context;
  const cuda::Driver &driver;
  Owned<cuda::Stream> ownStream;
  cuda::Stream *handle;
  bool isCommon;
  bool isIdle = true;

  Launches held;
  GraphCache graphs;
  std::optional<Timeline> timeline;
  const EntrySpec *entry = nullptr;

  /// A ring of the ends of a loop's last stretches.
  std::array<Owned<cuda::Event>, 3> stretchEnds;
  size_t stretchCount = 0;
  size_t commandsInStretch = 0;
  Owned<cuda::Event> callEnd;

  int64_t launchCount = 0;
  int64_t graphLaunchCount = 0;
  int64_t synchronizationCount = 0;
  int64_t bytesToGpu = 0;
  int64_t bytesToHost = 0;
};

} // namespace ingot::runtime::gpu
