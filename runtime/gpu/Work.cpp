#include "runtime/gpu/Work.h"

#include "runtime/session/Call.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ingot::runtime::gpu {

/// The staging area is used from the front, and is free again whenever the stream is idle.
static constexpr int64_t stagingBytes = 16 << 20;
/// A large tensor goes in pieces, so that the host stages one while the GPU copies another.
static constexpr int64_t pieceBytes = 1 << 20;
static constexpr int64_t stagingAlignment = 256;
static constexpr int64_t largestUndoableVariable = 16 << 10;
/// A loop that would never end must still learn that a check before it has failed.
static constexpr int64_t pollsBeforeDeciding = 1024;

static constexpr IngotSite recordSite = {"error record", ""};
enum PinnedBuffer { HostRecord, StagingArea, PinnedBufferCount };

Work::Work(Device &device, Call &call)
    : stream(device.context, call.shared.options, call.profile), call(call),
      deviceRecord(device.fixedMemory, 1), pinned(device.fixedPinnedMemory, PinnedBufferCount) {
  pinned.reserve(HostRecord, sizeof(IngotGpuErrorRecord));
  pinned.reserve(StagingArea, stagingBytes);
  deviceRecord.reserve(0, sizeof(IngotGpuErrorRecord));
  stream.clear(errorRecord(), sizeof(IngotGpuErrorRecord));
  stream.synchronize();
}

IngotGpuErrorRecord *Work::errorRecord() const {
  return static_cast<IngotGpuErrorRecord *>(deviceRecord[0].data);
}

IngotGpuErrorRecord &Work::hostRecord() const {
  return *static_cast<IngotGpuErrorRecord *>(pinned[HostRecord].data);
}

template <typename Body>
void Work::attempt(const IngotSite *site, Body body) noexcept {
  try {
    body();
  } catch (const std::exception &exception) {
    if (!hasFailed())
      failure = {explain(exception, failureText), site};
  }
}

void Work::throwIfFailed() const {
  if (hasFailed()) [[unlikely]]
    throw Error(failure.status, {failureText.text()});
}

//===----------------------------------------------------------------------===//
// Commands
//===----------------------------------------------------------------------===//

void Work::launch(const IngotSite &site, const Kernel &kernel, int64_t blocks,
                  const int64_t *arguments) noexcept {
  if (hasFailed() || blocks <= 0)
    return;
  attempt(&site, [&] { stream.launch(site, kernel, blocks, arguments); });
  // Not in `defer`, where other checks of the same launch may be announced but not yet queued.
  if (checks.areMany() || stream.needsSynchronizing())
    settle();
}

void *Work::stage(int64_t bytes) {
  if (stagedBytes + bytes > stagingBytes)
    finish();
  void *room = static_cast<char *>(pinned[StagingArea].data) + stagedBytes;
  stagedBytes += (bytes + stagingAlignment - 1) / stagingAlignment * stagingAlignment;
  return room;
}

void Work::upload(const IngotSite &site, void *target, const void *source, int64_t bytes) {
  throwIfFailed();
  for (int64_t done = 0; done < bytes; done += pieceBytes) {
    int64_t piece = std::min(bytes - done, pieceBytes);
    void *staged = stage(piece);
    std::memcpy(staged, static_cast<const char *>(source) + done, piece);
    stream.upload(site, static_cast<char *>(target) + done, staged, piece);
  }
}

void Work::download(const IngotSite &site, void *target, const void *source, int64_t bytes) {
  throwIfFailed();
  for (int64_t done = 0; done < bytes; done += pieceBytes) {
    int64_t piece = std::min(bytes - done, pieceBytes);
    void *staged = stage(piece);
    stream.download(site, staged, static_cast<const char *>(source) + done, piece);
    downloads.push_back({static_cast<char *>(target) + done, staged, piece, checks.count()});
  }
}

void Work::downloadDirectly(const IngotSite &site, void *target, const void *source,
                            int64_t bytes) {
  throwIfFailed();
  hasDirectDownloads = true;
  stream.download(site, target, source, bytes);
}

void Work::copy(const IngotSite &site, void *target, const void *source, int64_t bytes) {
  throwIfFailed();
  if (bytes > 0)
    stream.copy(site, target, source, bytes);
}

void Work::keep(const std::shared_ptr<void> &owner) {
  if (std::ranges::find(kept, owner) == kept.end())
    kept.push_back(owner);
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

int64_t Work::defer(const IngotSite &site, IngotStatus status, const char *format,
                    std::span<const IngotTensor> values, uint64_t onGpu) noexcept {
  int64_t number = 0; // after a failure, no launch will use it
  if (!hasFailed())
    attempt(&site, [&] { number = checks.add(site, status, format, values, onGpu); });
  return number;
}

void Work::remember(int32_t variable) {
  throwIfFailed();
  if (checks.count() == 0)
    return;
  int64_t bytes = call.shared.variables.byteCount(variable);
  if (bytes > largestUndoableVariable)
    return wait();
  checks.rememberBytes(call.variables[variable].data, bytes);
}

void Work::commit(std::span<const int32_t> variables) noexcept {
  for (int32_t variable : variables) {
    uint8_t &isInitialized = call.initialized[variable];
    if (isInitialized)
      continue;
    attempt(nullptr, [&] { checks.rememberBytes(&isInitialized, sizeof isInitialized); });
    isInitialized = !hasFailed();
  }
}

void Work::readFailedCheck() {
  IngotGpuErrorRecord &record = hostRecord();
  stream.download(recordSite, record.values, errorRecord()->values, sizeof record.values);
  stream.clear(&errorRecord()->failed, sizeof record.failed);
  stream.synchronize();
  // Any failure that is known already came later in the program.
  hasCheckFailed = true;
  failure = checks.failureIn(record);
  failureText.assign("a check failed");
  failureText.assign(checks.messageIn(record));
}

//===----------------------------------------------------------------------===//
// Waiting
//===----------------------------------------------------------------------===//

void Work::settle() noexcept {
  IngotGpuErrorRecord &record = hostRecord();
  bool decides = checks.count() > 0 && !hasCheckFailed;
  if (decides)
    record.failed = 0;
  // Each step is taken even if the one before it fails, so that the stream ends up idle.
  attempt(nullptr, [&] { stream.flush(); });
  if (decides)
    attempt(nullptr, [&] {
      stream.download(recordSite, &record.failed, &errorRecord()->failed, sizeof record.failed);
    });
  attempt(nullptr, [&] {
    stream.synchronize();
    if (decides && record.failed != 0)
      readFailedCheck();
  });

  // The target may be a variable, which only what came before a failed check may change.
  for (const Download &download : downloads)
    if (hasCheckFailed ? download.checksBefore < record.failed : !hasFailed())
      std::memcpy(download.target, download.staged, download.bytes);
  downloads.clear();
  hasDirectDownloads = false;
  stagedBytes = 0;
  kept.clear();
  pollsSinceCheck = 0;
  if (!hasCheckFailed)
    checks.clear();
}

void Work::finish() {
  settle();
  throwIfFailed();
}

void Work::wait() {
  if (checks.count() > 0 || !downloads.empty())
    settle();
  throwIfFailed();
}

void Work::poll() {
  if (checks.count() > 0 && (++pollsSinceCheck == pollsBeforeDeciding || checks.areMany()))
    settle();
  throwIfFailed();
  stream.pace();
}

bool Work::mustWaitAtEnd() const {
  auto isAbandoned = [](const std::shared_ptr<void> &owner) { return owner.use_count() == 1; };
  return !stream.canOutlastCall() || checks.count() > 0 || !downloads.empty() ||
         hasDirectDownloads || std::ranges::any_of(kept, isAbandoned);
}

IngotStatus Work::end(IngotStatus status) noexcept {
  bool waits = status != IngotOk || mustWaitAtEnd();
  if (!waits)
    attempt(nullptr, [&] { stream.leaveRunning(); });
  if (waits || hasFailed())
    settle();
  if (!hasFailed())
    return status;

  // Only now, since the host may have gone on to change what it had remembered.
  if (hasCheckFailed)
    checks.undoSince(hostRecord());
  checks.clear();
  hasCheckFailed = false;
  call.error.assign(failureText.text());
  if (failure.site)
    ingot_blame(&call, failure.site);
  return std::exchange(failure, {IngotOk, nullptr}).status;
}

} // namespace ingot::runtime::gpu
