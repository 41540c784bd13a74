#include "runtime/iterators/Pipeline.h"

namespace ingot::runtime {

void Pipeline::configure(StartInputs given) {
  int64_t bytes = 0;
  last->forEachStage([&](Dataset &stage) {
    stage.check(given);
    bytes += stage.storageBytes(given);
  });
  char *next = reserveStorage(bytes);
  last->forEachStage([&](Dataset &stage) {
    stage.configure(given, next);
    next += stage.storageBytes(given);
  });
}

/// Keeps the old data if there is no room for the new.
char *Pipeline::reserveStorage(int64_t bytes) {
  if (bytes > storage[0].capacity) {
    Buffers larger(memory, 1);
    larger.reserve(0, bytes);
    std::swap(storage[0], larger[0]);
  }
  return static_cast<char *>(storage[0].data);
}

} // namespace ingot::runtime
