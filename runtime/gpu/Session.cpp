#include "runtime/gpu/Session.h"

namespace ingot::runtime::gpu {

static constexpr IngotSite nowhere = {"", ""};

Session::Session(Device &device, Call &call)
    : device(device), work(device, call), storage(device, call, work),
      feeds(device, call, work, storage), fetches(device, call, work, storage),
      frame{.temporaries = storage.temporaries.data(),
            .feeds = feeds.deviceAddresses(),
            .constants = device.constantAddresses.data(),
            .errorRecord = work.errorRecord()},
      call(call) {}

void Session::bind(size_t entry, std::span<const DLTensor> given, IngotTensor *bound) {
  feeds.bind(call.shared.manifest.entries[entry], given, bound);
}

IngotStatus Session::run(size_t entry, IngotEntry code) noexcept {
  frame.fetches = fetches.begin(entry);
  work.stream.setEntry(&call.shared.manifest.entries[entry]);
  IngotStatus outcome = guard(call.error, [&] {
    Context::Scope scope(device.context);
    IngotStatus status = code(&call);
    if (status == IngotOk)
      status = guard(call.error, [&] { fetches.queueCopies(); });
    return work.end(status);
  });
  work.stream.setEntry(nullptr);
  return outcome;
}

void Session::rememberAdvance(Resource &stream, uint64_t newPosition) {
  work.throwIfFailed();
  work.checks.rememberAdvance(stream, newPosition);
}

void Session::makeRoom() {
  Context::Scope scope(device.context);
  storage.makeRoom();
}

void Session::releaseWorkingMemory() noexcept {
  storage.temporaries.release();
  storage.workspace.release();
  feeds.release();
  fetches.release();
}

/// For work outside an entry.
template <typename Body>
void Session::runAndWait(Body body) {
  Context::Scope scope(device.context);
  IngotStatus status = work.end(guard(call.error, [&] {
    body();
    work.finish();
  }));
  if (status != IngotOk)
    throw Error(status, {call.error.text()});
}

void Session::readVariable(size_t variable, void *target) {
  IngotTensor value = call.shared.variables.value(variable);
  runAndWait([&] { work.download(nowhere, target, value.data, byteCount(value)); });
}

void Session::writeVariable(size_t variable, const void *source) {
  int64_t bytes = call.shared.variables.byteCount(variable);
  runAndWait([&] { work.upload(nowhere, call.variables[variable].data, source, bytes); });
}

void Session::report(JsonWriter &json) const {
  json.key("name").string(device.context.name);
  work.stream.report(json);
}

} // namespace ingot::runtime::gpu
