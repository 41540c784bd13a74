#include "runtime/gpu/Stream.h"

#include "runtime/support/Error.h"

namespace ingot::runtime::gpu {

/// The most launches that are held back.
static constexpr size_t longestSequence = 256;
/// A loop is submitted in stretches of whole rounds, each with at least this many commands.
static constexpr size_t shortestStretch = 64;
static constexpr int64_t mostBlocks = 0x7FFFFFFF;

Stream::Stream(const Context &context, const Options &options, Profile &profile)
    : context(context), driver(context.driver),
      ownStream(options.gpuStream ? nullptr : context.createStream()),
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      handle(ownStream ? ownStream.get() : reinterpret_cast<cuda::Stream *>(*options.gpuStream)),
      isCommon(options.gpuStream && *options.gpuStream != cuda::perThreadStream), graphs(context),
      callEnd(context.createEvent(cuda::eventWithoutTime)) {
  for (Owned<cuda::Event> &event : stretchEnds)
    event = context.createEvent(cuda::eventWithoutTime);
  if (options.profile)
    timeline.emplace(context, handle, profile);
}

template <typename Command>
void Stream::submit(Profile::Kind kind, const IngotSite &site, int64_t bytes, Command command) {
  isIdle = false;
  if (!timeline || !entry)
    return command();
  timeline->start({.entry = entry, .site = &site, .kind = kind, .bytes = bytes});
  command();
  timeline->stop();
}

void Stream::launch(const IngotSite &site, const Kernel &kernel, int64_t blocks,
                    const int64_t *arguments) {
  if (blocks > mostBlocks)
    throw Error(IngotResourceExhausted,
                {"a kernel would need ", blocks, " blocks, and a GPU runs at most ", mostBlocks});
  held.add(kernel, blocks, arguments);
  ++commandsInStretch;
  if (timeline)
    submit(Profile::Kind::GpuKernel, site, 0, [&] { flush(); });
  else if (held.size() == longestSequence)
    flush();
}

void Stream::upload(const IngotSite &site, void *target, const void *source, int64_t bytes) {
  flush();
  submit(Profile::Kind::Upload, site, bytes, [&] {
    driver.check(driver.upload(cuda::toAddress(target), source, bytes, handle),
                 "copy from the host");
  });
  ++commandsInStretch;
  bytesToGpu += bytes;
}

void Stream::download(const IngotSite &site, void *target, const void *source, int64_t bytes) {
  flush();
  submit(Profile::Kind::Download, site, bytes, [&] {
    driver.check(driver.download(target, cuda::toAddress(source), bytes, handle),
                 "copy to the host");
  });
  ++commandsInStretch;
  bytesToHost += bytes;
}

void Stream::copy(const IngotSite &site, void *target, const void *source, int64_t bytes) {
  flush();
  submit(Profile::Kind::GpuCopy, site, bytes, [&] {
    driver.check(driver.copy(cuda::toAddress(target), cuda::toAddress(source), bytes, handle),
                 "copy a tensor");
  });
  ++commandsInStretch;
}

void Stream::clear(void *target, int64_t bytes) {
  flush();
  isIdle = false;
  driver.check(driver.fill(cuda::toAddress(target), 0, bytes, handle), "clear memory");
}

void Stream::launchOne(size_t index) {
  cuda::KernelNode node = held.describe(index);
  driver.check(driver.launch(node.function, node.grid[0], 1, 1, node.block[0], 1, 1,
                             node.sharedBytes, handle, node.arguments, nullptr),
               "launch a kernel");
}

void Stream::submitLaunches() {
  if (Graph *graph = graphs.find(held)) {
    graph->launch(held, handle);
    ++graphLaunchCount;
  } else {
    for (size_t index = 0; index < held.size(); ++index)
      launchOne(index);
  }
  launchCount += static_cast<int64_t>(held.size());
}

void Stream::flush() {
  if (held.size() == 0)
    return;
  isIdle = false;
  try {
    submitLaunches();
  } catch (...) {
    held.clear();
    throw;
  }
  held.clear();
}

void Stream::pace() {
  if (commandsInStretch < shortestStretch)
    return;
  flush();
  commandsInStretch = 0;
  cuda::Event *end = stretchEnds[stretchCount % stretchEnds.size()].get();
  if (stretchCount++ >= stretchEnds.size()) {
    ++synchronizationCount;
    driver.check(driver.awaitEvent(end), "run its work");
  }
  driver.check(driver.recordEvent(end, handle), "record an event");
}

void Stream::synchronize() {
  stretchCount = 0;
  commandsInStretch = 0;
  if (isIdle)
    return;
  ++synchronizationCount;
  driver.check(driver.awaitStream(handle), "run its work");
  isIdle = true;
  if (timeline)
    timeline->collect(now());
}

void Stream::leaveRunning() {
  flush();
  stretchCount = 0;
  commandsInStretch = 0;
  if (!isIdle)
    driver.check(driver.recordEvent(callEnd.get(), handle), "record an event");
}

void Stream::awaitLastCall() noexcept {
  if (!isIdle)
    context.cleanUp([&] { driver.awaitEvent(callEnd.get()); });
}

void Stream::report(JsonWriter &json) const {
  json.key("launches").integer(launchCount);
  json.key("graph_launches").integer(graphLaunchCount);
  json.key("synchronizations").integer(synchronizationCount);
  json.key("bytes_to_gpu").integer(bytesToGpu);
  json.key("bytes_to_host").integer(bytesToHost);
}

} // namespace ingot::runtime::gpu
