#include "compiler/codegen/cpu/Prefetching.h"

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/cpu/Tiling.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace ingot {

/// A tensor of this size does not stay in the cache.
constexpr double minStreamElements = 1 << 18;
/// A smaller one may be in another core's. Asking for it costs nothing beside sums this long.
constexpr double minSharedElements = 1 << 13;
constexpr double minHidingDepth = 128;

static bool isWorthPrefetching(plan::KernelOp kernel) {
  double elements = plan::estimate(product(kernel.getExtentDims()));
  double depth = plan::estimate(product(plan::getReduction(kernel).getExtentDims()));
  return elements >= (depth >= minHidingDepth ? minSharedElements : minStreamElements);
}

void Stream::prefetch(const KernelContext &context, ArrayRef<Dim> point, int64_t columns) const {
  int64_t perLine = cacheLineBytes / plan::getElementBytes(type);
  constexpr int intoEveryLevel = 3;
  constexpr int asData = 1;
  for (int64_t column = 0; column < columns; column += perLine) {
    Value address = context.b.getAddress(context.host.at(buffer), getMemoryType(type),
                                         index.at(point) + column);
    LLVM::Prefetch::create(context.b, address, isWritten, intoEveryLevel, asData);
  }
}

std::vector<Stream> findEpilogueStreams(plan::KernelOp kernel) {
  std::vector<Stream> streams;
  if (kernel.getOrdered() || !isWorthPrefetching(kernel))
    return streams;
  auto add = [&](Value buffer, Type type, Value position, bool isWritten) {
    std::optional<plan::LinearIndex> index = plan::LinearIndex::match(position);
    bool isNew =
        llvm::none_of(streams, [&](const Stream &other) { return other.buffer == buffer; });
    if (isNew && index && index->strides.back() == 1 && !llvm::is_contained(index->strides, 0))
      streams.push_back({buffer, type, *index, isWritten});
  };
  for (auto store : kernel.getBlock().getOps<plan::StoreOp>())
    add(store.getBuffer(), store.getValue().getType(), store.getPosition(), /*isWritten=*/true);
  for (auto load : kernel.getBlock().getOps<plan::LoadOp>())
    add(load.getBuffer(), load.getType(), load.getPosition(), /*isWritten=*/false);
  return streams;
}

} // namespace ingot
