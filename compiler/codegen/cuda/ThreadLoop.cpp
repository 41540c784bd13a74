#include "compiler/codegen/cuda/ThreadLoop.h"

using namespace mlir;

namespace ingot {

constexpr int64_t maxLanes = 8;
constexpr int64_t maxUnrolling = 4;
/// A body is repeated up to about this many instructions. Beyond that, arithmetic hides the loads.
constexpr int64_t maxVectorInstructions = 800;
constexpr int64_t maxUnrolledInstructions = 160;

bool isSmall(const Dim &elements) {
  constexpr int64_t manyElements = 4096;
  return elements.getConstantOr(INT64_MAX) < manyElements;
}

static bool isAligned(Value position, size_t loop, int64_t lanes) {
  // A gather moves whole rows, which are most likely as aligned as their parts.
  while (auto gathered = position.getDefiningOp<AddOp>())
    position = gathered.getLhs();
  std::optional<plan::LinearIndex> index = plan::LinearIndex::match(position);
  if (!index || index->strides[loop] == 0)
    return true;
  index->strides[loop] = index->offset;
  return llvm::all_of(index->strides,
                      [&](const Dim &term) { return term.divideExactly(lanes).has_value(); });
}

static bool allowsLanes(Block &block, size_t loop, int64_t lanes) {
  BodyCost cost(block, loop);
  if (cost.scatteredAccesses > 0 || cost.instructions * lanes > maxVectorInstructions)
    return false;
  return llvm::all_of(block, [&](Operation &op) {
    return !isa<plan::LoadOp, plan::StoreOp>(op) || isAligned(op.getOperands().back(), loop, lanes);
  });
}

/// Of the elements that are loaded or stored, other than those that all lanes share.
static int64_t getWidestAccess(Block &block, size_t loop) {
  int64_t bytes = 1;
  for (Operation &op : block) {
    if (!isa<plan::LoadOp, plan::StoreOp>(op))
      continue;
    std::optional<plan::LinearIndex> index = plan::LinearIndex::match(op.getOperands().back());
    Value element = isa<plan::LoadOp>(op) ? op.getResult(0) : op.getOperand(0);
    if (!index || index->strides[loop] != 0)
      bytes = std::max(bytes, plan::getElementBytes(element.getType()));
  }
  return bytes;
}

int64_t chooseLanes(ArrayRef<Block *> blocks, size_t loop, ArrayRef<Dim> multiples) {
  int64_t lanes = maxLanes;
  for (Block *block : blocks)
    lanes = std::min(lanes, gpuVectorBytes / getWidestAccess(*block, loop));
  auto divides = [&](const Dim &multiple) { return multiple.divideExactly(lanes).has_value(); };
  auto allows = [&](Block *block) { return allowsLanes(*block, loop, lanes); };
  while (lanes > 1 && !(llvm::all_of(multiples, divides) && llvm::all_of(blocks, allows)))
    lanes /= 2;
  return lanes;
}

int64_t chooseUnrolling(Block &block, int64_t lanes, const Dim &rounds) {
  int64_t instructions = (BodyCost(block, 0).instructions + 1) * lanes;
  int64_t most = std::clamp<int64_t>(maxUnrolledInstructions / instructions, 1, maxUnrolling);
  std::optional<int64_t> known = rounds.getConstant();
  if (!known)
    return most;
  // As even as can be, so that few rounds are repeated.
  int64_t total = std::max<int64_t>(*known, 1);
  return llvm::divideCeilSigned(total, llvm::divideCeilSigned(total, most));
}

Shape locateVector(GpuBuilder &b, const Dim &number, ArrayRef<Dim> extents, int64_t lanes) {
  if (extents.empty())
    return {};
  Shape vectors(extents);
  vectors.back() = b.floorDiv(vectors.back(), lanes);
  Shape point = b.delinearize(number, vectors);
  point.back() *= lanes;
  return point;
}

std::vector<Round> emitRounds(const GpuKernelContext &context, Block &block, const Dim &first,
                              const Dim &end, const Dim &step, int64_t count,
                              function_ref<Lanes(const Dim &)> locate) {
  GpuBuilder &b = context.b;
  bool isEven = end.divideExactly(step * count).has_value();
  std::vector<Round> rounds;
  rounds.reserve(count);
  for (int64_t round = 0; round < count; ++round) {
    Dim number = first + step * round;
    Value exists = round == 0 || isEven ? b.condition(true) : b.less(number, end);
    rounds.push_back({{b, context.host, locate(b.select(exists, number, first))}, exists});
    for (Operation &op : block)
      if (!isa<plan::StoreOp, plan::YieldOp>(op))
        rounds.back().body.emit(&op);
  }
  for (Round &round : rounds)
    for (plan::StoreOp store : block.getOps<plan::StoreOp>())
      round.body.emit(store);
  return rounds;
}

} // namespace ingot
