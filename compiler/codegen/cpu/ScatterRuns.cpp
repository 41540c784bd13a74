#include "compiler/codegen/cpu/ScatterRuns.h"

#include "compiler/codegen/body/Elementwise.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

/// Runs are found in vectors of this many rounds. More would leave more to single rounds.
constexpr int64_t vectorRounds = 8;
/// Fewer rounds are not worth the code.
constexpr int64_t minRounds = 256;

/// The ops of `block` that `values` are made by, in order.
static SmallVector<Operation *> findSources(Block &block, ValueRange values) {
  llvm::DenseSet<Value> needed(values.begin(), values.end());
  SmallVector<Operation *> sources;
  for (Operation &op : llvm::reverse(block)) {
    if (llvm::none_of(op.getResults(), [&](Value result) { return needed.contains(result); }))
      continue;
    sources.push_back(&op);
    needed.insert_range(op.getOperands());
  }
  std::ranges::reverse(sources);
  return sources;
}

/// The integer loads without which `values` would be the same in every round.
static std::optional<SmallVector<Value>> findKeys(Block &block, ValueRange values) {
  auto moves = [](Value x) {
    auto index = x.getDefiningOp<plan::IndexOp>();
    return index && llvm::any_of(plan::LinearIndex::of(index).strides,
                                 [](const Dim &stride) { return stride != 0; });
  };
  SmallVector<Value> keys;
  for (Operation *op : findSources(block, values)) {
    if (llvm::none_of(op->getOperands(), moves))
      continue;
    if (!isa<plan::LoadOp>(op) || !isa<IntegerType>(op->getResult(0).getType()))
      return std::nullopt;
    keys.push_back(op->getResult(0));
  }
  if (keys.empty() || llvm::any_of(values, moves))
    return std::nullopt;
  return keys;
}

/// Sums of floats depend on their order.
static std::optional<Combiner> getCombiner(Value combined, Value old) {
  Operation *op = combined.getDefiningOp();
  if (!op || !llvm::is_contained(op->getOperands(), old))
    return Combiner::Replace;
  if (isa<MaxOp>(op))
    return Combiner::Max;
  if (isa<MinOp>(op))
    return Combiner::Min;
  if (isa<AddOp>(op) && old.getType().isInteger() && !old.getType().isInteger(1))
    return Combiner::Add;
  return std::nullopt;
}

std::optional<ScatterRuns> ScatterRuns::match(plan::KernelOp kernel) {
  Block &block = kernel.getBlock();
  Shape extents = kernel.getExtentDims();
  if (extents.size() != 1 || extents.front().getConstantOr(minRounds) < minRounds ||
      plan::countParallelLoops(kernel) != 0 || plan::getReduction(kernel) ||
      !llvm::hasSingleElement(block.getOps<plan::StoreOp>()))
    return std::nullopt;
  plan::StoreOp store = *block.getOps<plan::StoreOp>().begin();
  auto select = store.getValue().getDefiningOp<SelectOp>();
  auto old = select ? select->getOperand(2).getDefiningOp<plan::LoadOp>() : nullptr;
  auto readsResult = [&](plan::LoadOp load) { return load.getBuffer() == store.getBuffer(); };
  if (!old || !readsResult(old) || old.getPosition() != store.getPosition() ||
      llvm::count_if(block.getOps<plan::LoadOp>(), readsResult) != 1)
    return std::nullopt;

  Value combined = select->getOperand(1);
  std::optional<Combiner> combiner = getCombiner(combined, old);
  Values choices{store.getPosition(), select->getOperand(0)};
  std::optional<SmallVector<Value>> keys = findKeys(block, choices);
  if (!combiner || !keys)
    return std::nullopt;
  Value update = combined;
  if (*combiner != Combiner::Replace) {
    OperandRange operands = combined.getDefiningOp()->getOperands();
    update = operands[0] == old ? operands[1] : operands[0];
  }
  choices.push_back(update);
  if (llvm::is_contained(findSources(block, choices), old))
    return std::nullopt;
  return ScatterRuns{*keys, old, update, combined, *combiner};
}

namespace {

class RunEmitter {
public:
  RunEmitter(const KernelContext &context, plan::KernelOp kernel, const ScatterRuns &scatter)
      : b(context.b), host(context.host), block(kernel.getBlock()), scatter(scatter) {}
  void emit(const Dim &rounds);

private:
  Value emitLanes(Value element, const Dim &first, int64_t lanes);
  Value haveKeysOf(const Dim &first, const Dim &model);
  Value combine(Value lhs, Value rhs);
  Value mergeUpdates(const Dim &begin, const Dim &end);
  void emitRun(const Dim &begin, const Dim &end);
  void emitRounds(const Dim &begin, const Dim &end);

  CodeBuilder &b;
  const HostValues &host;
  Block &block;
  const ScatterRuns &scatter;
};

Value RunEmitter::emitLanes(Value element, const Dim &first, int64_t lanes) {
  BodyEmitter body(b, host, {{first}, 0, lanes});
  for (Operation *op : findSources(block, element))
    body.emit(op);
  return b.splat(body.get(element), lanes);
}

/// Whether the vector of rounds from `first` on all have the keys of the round `model`.
Value RunEmitter::haveKeysOf(const Dim &first, const Dim &model) {
  Value holds = b.condition(true);
  for (Value key : scatter.keys) {
    Value keys = emitLanes(key, first, vectorRounds);
    Value wanted = b.splat(emitLanes(key, model, 1), vectorRounds);
    Value areEqual = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, keys, wanted);
    holds = b.both(holds, vector::ReductionOp::create(b, vector::CombiningKind::AND, areEqual));
  }
  return holds;
}

Value RunEmitter::combine(Value lhs, Value rhs) {
  return emitCombine(b, scatter.combiner, lhs, rhs, scatter.update.getType());
}

Value RunEmitter::mergeUpdates(const Dim &begin, const Dim &end) {
  auto addVector = [&](const Dim &first, ValueRange sofar) -> Values {
    return {combine(sofar.front(), emitLanes(scatter.update, first, vectorRounds))};
  };
  Value merged = emitLanes(scatter.update, begin, vectorRounds);
  merged = b.loop(begin + vectorRounds, end, vectorRounds, merged, addVector).front();
  for (int64_t distance = 1; distance < vectorRounds; distance *= 2) {
    auto partners =
        llvm::map_to_vector(llvm::seq(vectorRounds), [&](int64_t lane) { return lane ^ distance; });
    merged = combine(merged, vector::ShuffleOp::create(b, merged, merged, partners));
  }
  return b.getLane(merged, 0);
}

/// The last round stands for all.
void RunEmitter::emitRun(const Dim &begin, const Dim &end) {
  BodyEmitter body(b, host, {{end - 1}});
  for (Operation &op : block) {
    if (scatter.combiner != Combiner::Replace && &op == scatter.combined.getDefiningOp())
      body.define(scatter.combined, combine(body.get(scatter.old), mergeUpdates(begin, end)));
    else
      body.emit(&op);
  }
}

void RunEmitter::emitRounds(const Dim &begin, const Dim &end) {
  b.loop(begin, end, 1,
         [&](const Dim &round) { BodyEmitter(b, host, {{round}}).emitBlock(block); });
}

/// The loop over vectors carries the first round that is not done yet.
void RunEmitter::emit(const Dim &rounds) {
  Dim inVectors = b.floorDiv(rounds, vectorRounds) * vectorRounds;
  auto visitVector = [&](const Dim &first, ValueRange pending) -> Values {
    Dim begin(pending.front());
    Dim end = first + vectorRounds;
    Value isRun = haveKeysOf(first, first);
    Value isNextAlike = haveKeysOf(b.min(end, inVectors - vectorRounds), first);
    Value goesOn = b.both(isRun, b.both(b.less(end, inVectors), isNextAlike));
    b.when(b.negate(goesOn), [&] {
      b.when(isRun, [&] { emitRun(begin, end); });
      b.when(b.negate(isRun), [&] { emitRounds(first, end); });
    });
    return {b.materialize(b.select(goesOn, begin, end))};
  };
  b.loop(0, inVectors, vectorRounds, b.materialize(0), visitVector);
  emitRounds(inVectors, rounds);
}

} // namespace

void emitScatterRuns(const KernelContext &context, plan::KernelOp kernel,
                     const ScatterRuns &scatter) {
  Dim rounds = kernel.getExtentDims().front();
  context.emitTasks(unlessEmpty(context.b, rounds, 1), 0,
                    [&](const Dim &, Value) { RunEmitter(context, kernel, scatter).emit(rounds); });
}

} // namespace ingot
