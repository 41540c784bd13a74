// A session's side of one GPU: its own stream, buffers and error record.
#pragma once

#include "runtime/gpu/FeedTransfers.h"
#include "runtime/gpu/FetchTransfers.h"
#include "runtime/session/Call.h"

namespace ingot::runtime::gpu {

class Session final : public SessionGpu {
public:
  Session(Device &device, Call &call);
  ~Session() override { work.stream.awaitLastCall(); }

  static Session &of(IngotCall *call) { return static_cast<Session &>(*Call::from(call).gpu); }

  void bind(size_t entry, std::span<const DLTensor> feeds, IngotTensor *bound) override;
  IngotStatus run(size_t entry, IngotEntry code) noexcept override;
  void publish(DLTensor *views) noexcept override { fetches.publish(views); }
  void poll() override { work.poll(); }
  void finish() override { work.finish(); }
  void rememberAdvance(Resource &stream, uint64_t newPosition) override;
  void makeRoom() override;
  void releaseWorkingMemory() noexcept override;
  void readVariable(size_t variable, void *target) override;
  void writeVariable(size_t variable, const void *source) override;
  void report(JsonWriter &json) const override;

  Device &device;
  Work work;
  Storage storage;
  FeedTransfers feeds;
  FetchTransfers fetches;
  /// What generated code sees.
  IngotGpuCall frame;

private:
  template <typename Body>
  void runAndWait(Body body);

  Call &call;
};

} // namespace ingot::runtime::gpu
