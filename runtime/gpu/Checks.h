// The checks that queued kernels make, with the host's part of their messages, and what the host
// has changed since, which a failed one takes back.
#pragma once

#include "runtime/gpu/Interface.h"

#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {
struct Resource;
} // namespace ingot::runtime

namespace ingot::runtime::gpu {

class Checks {
public:
  struct Failure {
    IngotStatus status;
    const IngotSite *site;
  };

  /// As `ingot_gpu_defer`. Numbers start from 1 after each `clear`, so that they repeat from call
  /// to call and a graph needs no patch for them.
  int64_t add(const IngotSite &site, IngotStatus status, const char *format,
              std::span<const IngotTensor> values, uint64_t onGpu);

  int64_t count() const { return std::ssize(checks); }
  /// Whether it is time to decide them, because they take much room.
  bool areMany() const;
  void clear();

  // These come before the host changes its memory, or a random stream's position.
  void rememberBytes(void *place, int64_t bytes);
  void rememberAdvance(Resource &stream, uint64_t newPosition);

  // For the check that `record` says has failed.
  Failure failureIn(const IngotGpuErrorRecord &record) const;
  std::string messageIn(const IngotGpuErrorRecord &record) const;
  void undoSince(const IngotGpuErrorRecord &record) noexcept;

private:
  /// The position of something in `saved`.
  using Offset = size_t;

  struct Value {
    IngotElementType type;
    int32_t rank;
    Offset shape;
    bool isOnGpu;
    Offset data;
  };

  struct Check {
    Failure failure;
    Offset format;
    size_t firstValue;
    size_t valueCount;
  };

  struct Change {
    int64_t checksBefore;
    void *place;
    int64_t bytes;
    Offset original;
  };

  struct Advance {
    int64_t checksBefore;
    Resource *stream;
    uint64_t oldPosition;
    uint64_t newPosition;
  };

  Offset save(const void *data, size_t bytes);

  std::vector<Check> checks;
  std::vector<Value> values;
  std::vector<Change> changes;
  std::vector<Advance> advances;
  /// In words, so that elements of any type are aligned.
  std::vector<int64_t> saved;
};

} // namespace ingot::runtime::gpu
