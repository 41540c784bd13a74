#include "compiler/codegen/cpu/ShortRows.h"

#include "compiler/codegen/body/Elementwise.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

constexpr int64_t maxLength = 16;
/// The body is repeated for each element of a row.
constexpr int64_t maxInstructions = 800;

/// A vector of `count` lanes, of which each is lane `pick(lane)` of `source`.
static Value pickLanes(CodeBuilder &b, Value source, int64_t count,
                       function_ref<int64_t(int64_t)> pick) {
  if (count == 1 || countLanes(source) == 1)
    return b.getLane(source, pick(0));
  return vector::ShuffleOp::create(b, source, source, llvm::map_to_vector(llvm::seq(count), pick));
}

ShortRows::ShortRows(const KernelContext &context, plan::KernelOp kernel)
    : context(&context), kernel(kernel), reduce(plan::getReduction(kernel)),
      block(reduce ? &reduce.getBlock() : &kernel.getBlock()) {}

std::optional<ShortRows> ShortRows::match(const KernelContext &context, plan::KernelOp kernel) {
  ShortRows rows(context, kernel);
  plan::ReduceOp reduce = rows.reduce;
  if (kernel.getOrdered() ||
      (reduce && (reduce.getTotal() || reduce.getStaticExtents().size() != 1)))
    return std::nullopt;
  Shape extents = plan::getEnclosingExtents(&rows.block->front());
  if (extents.size() < 2)
    return std::nullopt;
  BodyCost cost(*rows.block, extents.size() - 1);
  rows.length = extents.pop_back_val().getConstantOr(0);
  rows.rowsAtATime = chooseWidths(cost, context.unit).back();
  bool fillsVectors = !reduce && rows.length % rows.rowsAtATime == 0;
  if (rows.length < 2 || rows.length > maxLength || fillsVectors ||
      rows.length * cost.instructions > maxInstructions ||
      extents.back().getConstantOr(INT64_MAX) < rows.rowsAtATime ||
      !llvm::all_of(*rows.block, [&](Operation &op) { return rows.canEmit(op); }))
    return std::nullopt;
  return rows;
}

bool ShortRows::canEmit(Operation &op) const {
  // Positions must serve as nothing else, since they do not grow evenly from lane to lane.
  bool isAccess = isa<plan::LoadOp, plan::StoreOp>(op);
  if (llvm::any_of(op.getOperands().drop_back(isAccess),
                   [](Value operand) { return operand.getDefiningOp<plan::IndexOp>(); }))
    return false;
  if (!isAccess)
    return true;
  std::optional<plan::LinearIndex> index = plan::LinearIndex::match(op.getOperands().back());
  if (!index)
    return false;
  Dim along = index->strides.pop_back_val();
  Dim across = index->strides.back();
  return (along == 1 && across == length) || (isa<plan::LoadOp>(op) && (along == 0 || across == 0));
}

Value ShortRows::load(plan::LoadOp op, const Lanes &rows) const {
  CodeBuilder &b = context->b;
  plan::LinearIndex index = *plan::LinearIndex::match(op.getPosition());
  auto loadLanes = [&](int64_t count, const Dim &stride) {
    return b.load(context->host.at(op.getBuffer()), getMemoryType(op.getType()),
                  index.at(rows.point), count, stride);
  };
  int64_t lanes = rows.count * length;
  const Dim &across = index.strides[rows.loop];
  const Dim &along = index.strides.back();
  if (along == 0)
    return pickLanes(b, loadLanes(rows.count, across), lanes,
                     [&](int64_t lane) { return lane / length; });
  if (across == 0)
    return pickLanes(b, loadLanes(length, along), lanes,
                     [&](int64_t lane) { return lane % length; });
  return loadLanes(lanes, 1);
}

void ShortRows::emit(const Lanes &rows) const {
  CodeBuilder &b = context->b;
  Shape point = rows.point;
  point.push_back(0);
  // The stores are dense, so to them all the rows are a single one.
  BodyEmitter body(b, context->host, {point, point.size() - 1, rows.count * length});
  for (Operation &op : *block) {
    if (auto access = dyn_cast<plan::LoadOp>(op))
      body.define(access, fromMemory(b, load(access, rows), access.getType()));
    else if (!isa<plan::YieldOp>(op))
      body.emit(&op);
  }
  if (reduce)
    reduceRows(body, rows);
}

/// The state of a reduction in which each lane has met its one term.
Values ShortRows::getStateOfTerms(BodyEmitter &body, Accumulator &accumulator) const {
  CodeBuilder &b = context->b;
  int64_t lanes = body.getLanes().count;
  Values initial = accumulator.getInitialState(lanes);
  Values state;
  for (auto [result, term] : llvm::enumerate(plan::ReduceOp(reduce).getTerms())) {
    state.push_back(b.splat(body.get(term), lanes));
    if (plan::findsPosition(plan::ReduceOp(reduce).getKind(result))) {
      Value positions = b.ramp(getElementTypeOrSelf(initial[state.size()]), 0, 1, length);
      state.push_back(pickLanes(b, positions, lanes, [&](int64_t lane) { return lane % length; }));
    }
  }
  // A search passes over NaN only when it meets that after something else.
  return state.size() > reduce->getNumResults() ? accumulator.merge(initial, state) : state;
}

/// Merges neighbours while that halves the rows, which takes few shuffles, and then the rest.
void ShortRows::reduceRows(BodyEmitter &body, const Lanes &rows) const {
  CodeBuilder &b = context->b;
  Accumulator accumulator(b, reduce, rows.point);
  Values state = getStateOfTerms(body, accumulator);
  auto takeEvery = [&](int64_t step, int64_t first) -> Values {
    return llvm::map_to_vector(state, [&](Value value) {
      return pickLanes(b, value, countLanes(value) / step,
                       [&](int64_t lane) { return lane * step + first; });
    });
  };
  int64_t left = length;
  for (; left % 2 == 0; left /= 2) {
    Values even = takeEvery(2, 0);
    state = accumulator.merge(even, takeEvery(2, 1));
  }
  Values total = accumulator.getInitialState(rows.count);
  for (int64_t column = 0; column < left; ++column)
    total = accumulator.merge(total, takeEvery(left, column));

  BodyEmitter epilogue(b, context->host, rows);
  accumulator.defineResults(epilogue, total);
  epilogue.emitBlock(*reduce->getBlock());
}

} // namespace ingot
