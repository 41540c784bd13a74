// A reduction's loops, with its accumulators in registers.

#include "compiler/codegen/cpu/Elementwise.h"
#include "compiler/codegen/cpu/Kernels.h"
#include "dialects/ingot/TensorBuilder.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

using plan::Reduction;

Shape getReducedExtents(CodeBuilder &b, plan::ReduceOp reduce, ArrayRef<Dim> point) {
  Shape extents = reduce.getExtentDims();
  if (Value total = reduce.getTotal())
    extents.front() = b.min(extents.front(), Dim(total) - point.front() * extents.front());
  return extents;
}

static Combiner getCombiner(Reduction kind) {
  if (plan::findsPosition(kind))
    return kind == Reduction::ArgMax ? Combiner::Max : Combiner::Min;
  return *symbolizeCombiner(stringifyReduction(kind));
}

namespace {

/// The state of a reduction is a list of values: one for each result, and after that of a result
/// that is a position, the position. Each stretch of the innermost loop has a state of its own.
class ReductionEmitter {
public:
  ReductionEmitter(const KernelContext &context, plan::ReduceOp reduce, const Lanes &outer,
                   ArrayRef<int64_t> widths);
  Values emit();

private:
  Values getInitialState(int64_t lanes);
  Values emitLoops(Shape point, ValueRange states);
  Values accumulate(const Lanes &lanes, ValueRange state);
  Values merge(ValueRange lhs, ValueRange rhs);
  Values mergeLanes(ValueRange state);
  Type getPositionType(size_t result);
  Value beats(size_t result, Value lhs, Value rhs);

  CodeBuilder &b;
  const HostValues &host;
  plan::ReduceOp reduce;
  const Lanes &outer;
  Shape extents;
  SmallVector<Stretch, 3> stretches;
};

ReductionEmitter::ReductionEmitter(const KernelContext &context, plan::ReduceOp reduce,
                                   const Lanes &outer, ArrayRef<int64_t> widths)
    : b(context.b), host(context.host), reduce(reduce), outer(outer),
      extents(getReducedExtents(b, reduce, outer.point)) {
  if (extents.empty())
    extents.push_back(1);
  stretches = b.cover(0, extents.back(), extents.back(), widths);
}

Type ReductionEmitter::getPositionType(size_t result) {
  bool isShort = product(extents).getConstantOr(INT64_MAX) <= INT32_MAX ||
                 reduce.getType(result).getIntOrFloatBitWidth() <= 32;
  return b.getIntegerType(isShort ? 32 : 64);
}

Value ReductionEmitter::beats(size_t result, Value lhs, Value rhs) {
  bool isMax = reduce.getKind(result) == Reduction::ArgMax;
  return emitCompare(b, isMax ? Predicate::Greater : Predicate::Less, lhs, rhs,
                     reduce.getTerms()[result].getType());
}

Values ReductionEmitter::getInitialState(int64_t lanes) {
  Values state;
  for (auto [result, term] : llvm::enumerate(reduce.getTerms())) {
    Reduction kind = reduce.getKind(result);
    state.push_back(
        b.splat(emitConstant(b, getIdentity(getCombiner(kind), term.getType())), lanes));
    if (plan::findsPosition(kind))
      state.push_back(b.number(getVectorType(getPositionType(result), lanes), 0));
  }
  return state;
}

Values ReductionEmitter::accumulate(const Lanes &lanes, ValueRange state) {
  BodyEmitter body(b, host, lanes);
  body.emitBlock(reduce.getBlock());

  Values next;
  for (auto [result, term] : llvm::enumerate(reduce.getTerms())) {
    Reduction kind = reduce.getKind(result);
    Value sofar = state[next.size()];
    auto multiply = term.getDefiningOp<MulOp>();
    if (kind == Reduction::Add && multiply && multiply->getParentOp() == reduce &&
        (term.getType().isF32() || term.getType().isF64())) {
      Value lhs = body.get(multiply.getLhs());
      next.push_back(b.multiplyAdd(lhs, body.get(multiply.getRhs()), sofar));
      continue;
    }
    Value value = b.splat(body.get(term), lanes.count);
    if (!plan::findsPosition(kind)) {
      next.push_back(emitCombine(b, getCombiner(kind), sofar, value, term.getType()));
      continue;
    }
    Dim first = plan::LinearIndex{0, getStrides(extents)}.at(
        ArrayRef(lanes.point).drop_front(outer.point.size()));
    Value position = b.ramp(getPositionType(result), first, outer.count > 1 ? 0 : 1, lanes.count);
    Value isBetter = beats(result, value, sofar);
    next.push_back(arith::SelectOp::create(b, isBetter, value, sofar));
    next.push_back(
        arith::SelectOp::create(b, isBetter, b.splat(position, lanes.count), state[next.size()]));
  }
  return next;
}

Values ReductionEmitter::emitLoops(Shape point, ValueRange states) {
  size_t loop = point.size() - outer.point.size();
  point.emplace_back();
  if (loop + 1 < extents.size())
    return b.loop(0, unlessEmpty(b, ArrayRef(extents).drop_front(loop + 1), extents[loop]), 1,
                  states, [&](const Dim &position, ValueRange carried) {
                    point.back() = position;
                    return emitLoops(point, carried);
                  });

  Values next;
  size_t stateSize = states.size() / stretches.size();
  for (const Stretch &stretch : stretches) {
    auto round = [&](const Dim &position, ValueRange state) {
      point.back() = position;
      return accumulate(outer.count > 1 ? Lanes{point, outer.loop, outer.count}
                                        : Lanes{point, point.size() - 1, stretch.lanes},
                        state);
    };
    next.append(b.loop(stretch.begin, stretch.end, stretch.lanes,
                       states.slice(next.size(), stateSize), round));
  }
  return next;
}

Values ReductionEmitter::merge(ValueRange lhs, ValueRange rhs) {
  Values merged;
  for (auto [result, term] : llvm::enumerate(reduce.getTerms())) {
    size_t at = merged.size();
    Reduction kind = reduce.getKind(result);
    if (!plan::findsPosition(kind)) {
      merged.push_back(emitCombine(b, getCombiner(kind), lhs[at], rhs[at], term.getType()));
      continue;
    }
    Value ties = emitCompare(b, Predicate::Equal, rhs[at], lhs[at], term.getType());
    Value isEarlier = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, rhs[at + 1], lhs[at + 1]);
    Value winsTie = arith::AndIOp::create(b, ties, isEarlier);
    Value wins = arith::OrIOp::create(b, winsTie, beats(result, rhs[at], lhs[at]));
    for (size_t part : {at, at + 1})
      merged.push_back(arith::SelectOp::create(b, wins, rhs[part], lhs[part]));
  }
  return merged;
}

/// Merges the upper half of the lanes into the lower until one is left.
Values ReductionEmitter::mergeLanes(ValueRange state) {
  int64_t lanes = countLanes(state.front());
  if (lanes == 1)
    return state;
  auto half = static_cast<int64_t>(llvm::PowerOf2Ceil(lanes) / 2);
  Values neutral = getInitialState(lanes);
  auto takeHalf = [&](int64_t first) {
    Values part;
    for (auto [value, filler] : llvm::zip_equal(state, neutral))
      part.push_back(half == 1
                         ? b.getLane(value, first)
                         : vector::ShuffleOp::create(
                               b, value, filler, llvm::to_vector(llvm::seq(first, first + half))));
    return part;
  };
  Values lower = takeHalf(0);
  return mergeLanes(merge(lower, takeHalf(half)));
}

Values ReductionEmitter::emit() {
  Values initial;
  for (const Stretch &stretch : stretches)
    initial.append(getInitialState(std::max(stretch.lanes, outer.count)));
  Values states = emitLoops(outer.point, initial);

  Values state = states;
  if (outer.count == 1) {
    size_t stateSize = states.size() / stretches.size();
    for (size_t first = 0; first < states.size(); first += stateSize) {
      Values own = mergeLanes(ValueRange(states).slice(first, stateSize));
      state = first == 0 ? own : merge(state, own);
    }
  }

  Values results;
  const Value *next = state.begin();
  for (auto [result, type] : llvm::enumerate(reduce.getResultTypes())) {
    bool isPosition = plan::findsPosition(reduce.getKind(result));
    next += isPosition;
    results.push_back(isPosition ? resizeInteger(b, *next, /*zeroExtend=*/true, type) : *next);
    ++next;
  }
  return results;
}

} // namespace

Values emitReduction(const KernelContext &context, plan::ReduceOp reduce, const Lanes &outer,
                     ArrayRef<int64_t> widths) {
  return ReductionEmitter(context, reduce, outer, widths).emit();
}

} // namespace ingot
