#include "compiler/codegen/cpu/Prefetching.h"

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/cpu/Tiling.h"

using namespace mlir;

namespace ingot {

constexpr double minStreamElements = 1 << 18;

void Stream::prefetch(const KernelContext &context, ArrayRef<Dim> point, int64_t columns) const {
  int64_t perLine = cacheLineBytes / plan::getElementBytes(type);
  for (int64_t column = 0; column < columns; column += perLine)
    context.b.prefetch(context.host.at(buffer), getMemoryType(type), index.at(point) + column);
}

std::vector<Stream> findEpilogueStreams(plan::KernelOp kernel) {
  std::vector<Stream> streams;
  if (kernel.getOrdered() || plan::estimate(product(kernel.getExtentDims())) < minStreamElements)
    return streams;
  auto add = [&](Value buffer, Type type, Value position) {
    std::optional<plan::LinearIndex> index = plan::LinearIndex::match(position);
    bool isNew =
        llvm::none_of(streams, [&](const Stream &other) { return other.buffer == buffer; });
    if (isNew && index && index->strides.back() == 1 && !llvm::is_contained(index->strides, 0))
      streams.push_back({buffer, type, *index});
  };
  for (auto load : kernel.getBlock().getOps<plan::LoadOp>())
    add(load.getBuffer(), load.getType(), load.getPosition());
  for (auto store : kernel.getBlock().getOps<plan::StoreOp>())
    add(store.getBuffer(), store.getValue().getType(), store.getPosition());
  return streams;
}

} // namespace ingot
