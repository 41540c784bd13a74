// Makes an iterator's batches on the GPU, from a copy of its data that stays there. The host's
// stages still choose the rows, so a step sends only their numbers.
#include "runtime/gpu/Access.h"
#include "runtime/gpu/routines/Routines.h"
#include "runtime/gpu/routines/kernels/GatherRows.h"
#include "runtime/iterators/Iterator.h"

#include <algorithm>
#include <numeric>

using namespace ingot::runtime;

namespace {

constexpr char gatherPtx[] =
#include "runtime/gpu/routines/GatherRows.ptx.inc"
    ;

constexpr IngotGpuKernel gatherKernel = {"gather_rows", gpu::gatherThreads, 0, 1};
constexpr gpu::Program gatherProgram = {gatherPtx, &gatherKernel, 1};
constexpr IngotSite dataSite = {"iterator data", ""};
constexpr IngotSite rowsSite = {"iterator rows", ""};

/// The most that a thread copies, and so the alignment of each component's data.
constexpr int64_t widestUnit = 16;

int64_t roundedBytes(const IngotTensor &tensor) {
  return (byteCount(tensor) + widestUnit - 1) / widestUnit * widestUnit;
}

uint64_t toNumber(const void *address) { return reinterpret_cast<uint64_t>(address); }

class GpuBatches : public ResourceObject {
public:
  void make(Call &call, Pipeline &pipeline, std::span<const IngotResult> results);

private:
  bool reserveData(Call &call, int64_t bytes);
  void uploadData(Call &call);
  void gather(Call &call, std::span<const IngotResult> results);
  void uploadBatch(Call &call, std::span<const IngotResult> results);

  /// Those of the batch at hand.
  std::vector<ChosenRows> components;
  /// The components' sources, one after another. Null if the GPU has no room for them.
  gpu::SharedBlock data;
  int64_t capacity = 0;
  uint64_t dataVersion = 0;
};

/// A block that a call keeps may still be read, so it cannot be used again.
bool GpuBatches::reserveData(Call &call, int64_t bytes) {
  if (data.use_count() == 1 && bytes <= capacity)
    return true;
  data.reset();
  try {
    data = gpu::allocateShared(call, std::max(bytes, widestUnit));
  } catch (const Error &error) {
    if (error.status != IngotResourceExhausted)
      throw;
    return false;
  }
  capacity = bytes;
  return true;
}

void GpuBatches::uploadData(Call &call) {
  int64_t bytes = 0;
  for (const ChosenRows &component : components)
    bytes += roundedBytes(*component.source);
  if (!reserveData(call, bytes))
    return;
  auto *place = static_cast<char *>(data.get());
  for (const ChosenRows &component : components) {
    gpu::upload(call, dataSite, place, component.source->data, byteCount(*component.source));
    gpu::keep(call, data);
    place += roundedBytes(*component.source);
  }
  gpu::finish(call);
}

/// The kernel's table and the row numbers go up together. Components of one source share theirs.
void GpuBatches::gather(Call &call, std::span<const IngotResult> results) {
  size_t mostBytes = components.size() * sizeof(gpu::RowGather);
  for (const ChosenRows &component : components)
    mostBytes += component.rows.size_bytes();
  void *deviceTable = gpu::reserveWorkspace(call, static_cast<int64_t>(mostBytes));
  auto *table =
      static_cast<gpu::RowGather *>(call.reserveWorkspace(static_cast<int64_t>(mostBytes)));
  auto *end = reinterpret_cast<uint64_t *>(table + components.size());
  auto usedBytes = [&] { return toNumber(end) - toNumber(table); };

  gpu::RowGather entry{.source = toNumber(data.get())};
  for (size_t index = 0; index < components.size(); ++index) {
    const ChosenRows &component = components[index];
    if (index == 0 || component.rows.data() != components[index - 1].rows.data()) {
      entry.rowNumbers = toNumber(deviceTable) + usedBytes();
      end = std::ranges::copy(component.rows, end).out;
    }
    entry.target = toNumber(results[index].buffer->data);
    entry.unitBytes = std::gcd(component.rowBytes(), widestUnit);
    entry.unitsInRow = component.rowBytes() / entry.unitBytes;
    entry.unitCount = component.bytes() / entry.unitBytes;
    entry.endBlock += (entry.unitCount + gpu::gatherThreads - 1) / gpu::gatherThreads;
    table[index] = entry;
    entry.source += roundedBytes(*component.source);
  }
  gpu::upload(call, rowsSite, deviceTable, table, static_cast<int64_t>(usedBytes()));
  gpu::launch(call, rowsSite, gatherProgram, 0, entry.endBlock, {deviceTable});
  gpu::keep(call, data);
}

void GpuBatches::uploadBatch(Call &call, std::span<const IngotResult> results) {
  for (size_t index = 0; index < components.size(); ++index) {
    const ChosenRows &component = components[index];
    void *rows = call.reserveWorkspace(component.bytes());
    component.copyTo(call, rows);
    gpu::upload(call, rowsSite, results[index].buffer->data, rows, component.bytes());
  }
}

void GpuBatches::make(Call &call, Pipeline &pipeline, std::span<const IngotResult> results) {
  components.clear();
  pipeline.make(call, results, &components);
  for (const IngotResult &result : results)
    gpu::reserve(call, result);
  if (dataVersion != pipeline.dataVersion()) {
    uploadData(call);
    dataVersion = pipeline.dataVersion();
  }
  if (data)
    gather(call, results);
  else
    uploadBatch(call, results);
}

} // namespace

IngotStatus ingot_routine_gpu_iterator_next(IngotCall *handle, int32_t resource,
                                            const IngotTensor *, int32_t,
                                            const IngotResult *results, int32_t resultCount) {
  return withIterator(handle, resource, [&](Call &call, Iterator &iterator) {
    if (!iterator.advance(call))
      return iterator.reportEnd(call);
    std::unique_ptr<ResourceObject> &batches = iterator.gpuData();
    if (!batches)
      batches = std::make_unique<GpuBatches>();
    static_cast<GpuBatches &>(*batches).make(call, iterator.pipeline(),
                                             std::span(results, resultCount));
    return IngotOk;
  });
}
