// What a session has queued for the GPU, and all that hangs on its being done: staged copies,
// checks that are not decided, and memory that must not be freed yet. The context must be current.
//
// Some failures cannot be reported where they arise. The first is kept until the end of the call,
// and meanwhile no more work is queued.
#pragma once

#include "runtime/gpu/Checks.h"
#include "runtime/gpu/Device.h"
#include "runtime/gpu/Stream.h"
#include "runtime/support/Error.h"

namespace ingot::runtime::gpu {

class Work {
public:
  Work(Device &device, Call &call);

  IngotGpuErrorRecord *errorRecord() const;
  bool hasFailed() const { return failure.status != IngotOk; }
  void throwIfFailed() const;

  // As the functions of Interface.h with these names.
  void launch(const IngotSite &site, const Kernel &kernel, int64_t blocks,
              const int64_t *arguments) noexcept;
  void upload(const IngotSite &site, void *target, const void *source, int64_t bytes);
  void download(const IngotSite &site, void *target, const void *source, int64_t bytes);
  void wait();
  int64_t defer(const IngotSite &site, IngotStatus status, const char *format,
                std::span<const IngotTensor> values, uint64_t onGpu) noexcept;
  void remember(int32_t variable);
  void commit(std::span<const int32_t> variables) noexcept;

  /// `target` is pinned, and has the bytes when the call ends.
  void downloadDirectly(const IngotSite &site, void *target, const void *source, int64_t bytes);
  void copy(const IngotSite &site, void *target, const void *source, int64_t bytes);
  /// Holds on to `owner` until the next time that the stream is idle.
  void keep(const std::shared_ptr<void> &owner);

  void poll();
  /// Waits for everything.
  void finish();

  /// Ends a call whose code returned `status`, and gives the call's own. If that is another, the
  /// call's error says why.
  IngotStatus end(IngotStatus status) noexcept;

  Stream stream;
  Checks checks;

private:
  struct Download {
    void *target;
    const void *staged;
    int64_t bytes;
    int64_t checksBefore;
  };

  template <typename Body>
  void attempt(const IngotSite *site, Body body) noexcept;
  void *stage(int64_t bytes);
  IngotGpuErrorRecord &hostRecord() const;
  bool mustWaitAtEnd() const;
  void settle() noexcept;
  void readFailedCheck();

  Call &call;
  Buffers deviceRecord;
  /// The host's copy of the error record, and the staging area.
  Buffers pinned;
  int64_t stagedBytes = 0;
  std::vector<Download> downloads;
  bool hasDirectDownloads = false;
  std::vector<std::shared_ptr<void>> kept;
  int64_t pollsSinceCheck = 0;

  Checks::Failure failure = {IngotOk, nullptr};
  Message failureText;
  bool hasCheckFailed = false;
};

} // namespace ingot::runtime::gpu
