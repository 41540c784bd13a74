#include "runtime/gpu/Checks.h"

#include "runtime/session/Resource.h"
#include "runtime/support/Format.h"
#include "runtime/support/Tensors.h"

#include <cstring>

namespace ingot::runtime::gpu {

Checks::Offset Checks::save(const void *data, size_t bytes) {
  Offset offset = saved.size();
  saved.resize(offset + (bytes + sizeof(int64_t) - 1) / sizeof(int64_t));
  if (bytes > 0)
    std::memcpy(&saved[offset], data, bytes);
  return offset;
}

int64_t Checks::add(const IngotSite &site, IngotStatus status, const char *format,
                    std::span<const IngotTensor> tensors, uint64_t onGpu) {
  size_t firstValue = values.size();
  for (const IngotTensor &tensor : tensors) {
    bool isOnGpu = onGpu & 1;
    onGpu >>= 1;
    values.push_back({tensor.type, tensor.rank, save(tensor.shape, shapeOf(tensor).size_bytes()),
                      isOnGpu, save(tensor.data, isOnGpu ? 0 : byteCount(tensor))});
  }
  checks.push_back(
      {{status, &site}, save(format, std::strlen(format) + 1), firstValue, tensors.size()});
  return count();
}

bool Checks::areMany() const {
  constexpr size_t mostRecords = 4096;
  constexpr size_t mostWords = 1 << 17;
  return checks.size() + changes.size() + advances.size() >= mostRecords ||
         saved.size() >= mostWords;
}

void Checks::clear() {
  checks.clear();
  values.clear();
  changes.clear();
  advances.clear();
  saved.clear();
}

void Checks::rememberBytes(void *place, int64_t bytes) {
  if (!checks.empty() && bytes > 0)
    changes.push_back({count(), place, bytes, save(place, bytes)});
}

void Checks::rememberAdvance(Resource &stream, uint64_t newPosition) {
  if (!checks.empty())
    advances.push_back({count(), &stream, stream.position[0], newPosition});
}

Checks::Failure Checks::failureIn(const IngotGpuErrorRecord &record) const {
  return checks[record.failed - 1].failure;
}

std::string Checks::messageIn(const IngotGpuErrorRecord &record) const {
  const Check &check = checks[record.failed - 1];
  std::vector<IngotTensor> tensors;
  std::vector<int64_t> knownBytes;
  tensors.reserve(check.valueCount);
  knownBytes.reserve(check.valueCount);
  int32_t row = 0;
  for (const Value &value : std::span(values).subspan(check.firstValue, check.valueCount)) {
    IngotTensor tensor = {saved.data() + value.data, saved.data() + value.shape, value.rank,
                          value.type};
    int64_t known = value.isOnGpu ? 0 : byteCount(tensor);
    if (value.isOnGpu && row < IngotGpuValueCount) {
      tensor.data = record.values[row++];
      known = IngotGpuValueBytes;
    }
    tensors.push_back(tensor);
    knownBytes.push_back(known);
  }
  return formatValues(reinterpret_cast<const char *>(&saved[check.format]), tensors, knownBytes);
}

void Checks::undoSince(const IngotGpuErrorRecord &record) noexcept {
  for (; !changes.empty() && changes.back().checksBefore >= record.failed; changes.pop_back()) {
    const Change &change = changes.back();
    std::memcpy(change.place, &saved[change.original], change.bytes);
  }
  for (; !advances.empty() && advances.back().checksBefore >= record.failed; advances.pop_back()) {
    const Advance &advance = advances.back();
    // If another session has drawn since, going back would give its numbers out twice.
    std::lock_guard guard(advance.stream->mutex);
    if (advance.stream->position[0] == advance.newPosition)
      advance.stream->position[0] = advance.oldPosition;
  }
}

} // namespace ingot::runtime::gpu
