// A reduction's loops, with its accumulators in registers.

#include "compiler/codegen/cpu/Kernels.h"

using namespace mlir;

namespace ingot {
namespace {

/// Each stretch of the innermost loop has a state of its own.
class ReductionEmitter {
public:
  ReductionEmitter(const KernelContext &context, plan::ReduceOp reduce, BodyEmitter &epilogue,
                   ArrayRef<int64_t> widths)
      : b(context.b), host(context.host), reduce(reduce), epilogue(epilogue),
        outer(epilogue.getLanes()), accumulator(b, reduce, outer.point),
        extents(accumulator.getExtents()),
        stretches(b.cover(0, extents.back(), extents.back(), widths)) {}
  void emit();

private:
  Values emitLoops(Shape point, ValueRange states);

  CodeBuilder &b;
  const HostValues &host;
  plan::ReduceOp reduce;
  BodyEmitter &epilogue;
  const Lanes &outer;
  Accumulator accumulator;
  ArrayRef<Dim> extents;
  SmallVector<Stretch, 3> stretches;
};

Values ReductionEmitter::emitLoops(Shape point, ValueRange states) {
  size_t loop = point.size() - outer.point.size();
  point.emplace_back();
  if (loop + 1 < extents.size())
    return b.loop(0, unlessEmpty(b, extents.drop_front(loop + 1), extents[loop]), 1, states,
                  [&](const Dim &position, ValueRange carried) {
                    point.back() = position;
                    return emitLoops(point, carried);
                  });

  Values next;
  size_t stateSize = states.size() / stretches.size();
  for (const Stretch &stretch : stretches) {
    auto round = [&](const Dim &position, ValueRange state) {
      point.back() = position;
      BodyEmitter body(b, host,
                       outer.count > 1 ? Lanes{point, outer.loop, outer.count}
                                       : Lanes{point, point.size() - 1, stretch.lanes});
      body.emitBlock(reduce.getBlock());
      return accumulator.accumulate(body, state);
    };
    next.append(b.loop(stretch.begin, stretch.end, stretch.lanes,
                       states.slice(next.size(), stateSize), round));
  }
  return next;
}

void ReductionEmitter::emit() {
  Values initial;
  for (const Stretch &stretch : stretches)
    initial.append(accumulator.getInitialState(std::max(stretch.lanes, outer.count)));
  Values states = emitLoops(outer.point, initial);

  Values state = states;
  if (outer.count == 1) {
    size_t stateSize = states.size() / stretches.size();
    for (size_t first = 0; first < states.size(); first += stateSize) {
      Values own = accumulator.mergeLanes(ValueRange(states).slice(first, stateSize));
      state = first == 0 ? own : accumulator.merge(state, own);
    }
  }
  accumulator.defineResults(epilogue, state);
}

} // namespace

void emitReduction(const KernelContext &context, plan::ReduceOp reduce, BodyEmitter &epilogue,
                   ArrayRef<int64_t> widths) {
  ReductionEmitter(context, reduce, epilogue, widths).emit();
}

} // namespace ingot
