// The gradient of a branch is a branch on the same condition, and that of a loop is a loop of as
// many rounds, from the last to the first.

#include "compiler/gradients/BackwardSweep.h"

using namespace mlir;

namespace ingot {

namespace {

/// The cotangents of the values that a loop or branch uses from outside. They pass through the
/// backward op, which adds to them in place. Rows take two tensors, and all else one value.
class Accumulators {
public:
  /// Takes them from the sweep.
  Accumulators(Operation *op, BackwardSweep &sweep)
      : sweep(sweep), holders(sweep.getActivity().getCaptured(op)) {
    for (Value holder : holders)
      initial.push_back(sweep.takeAccumulator(holder));
  }

  /// Gives the sweep what was taken, which may still be a symbolic zero.
  void giveInitial() const {
    for (auto [holder, cotangent] : llvm::zip_equal(holders, initial))
      sweep.add(holder, cotangent);
  }

  void give(ValueRange values) const {
    TensorBuilder &b = sweep.getBuilder();
    auto next = values.begin();
    for (Value holder : holders) {
      if (collectsRows(holder))
        sweep.add(holder, Cotangent::CollectedRows{b.wrap(*next++), b.wrap(*next++)});
      else
        sweep.addWhole(holder, *next++);
    }
  }

  void appendInitial(Values &values, SmallVectorImpl<Axes> &varying) const {
    for (auto [holder, cotangent] : llvm::zip_equal(holders, initial)) {
      append(holder, cotangent, values);
      varying.resize(values.size(), collectsRows(holder) ? Axes{0} : Axes());
    }
  }

  /// Takes them from the sweep again, with all that it has added.
  void appendFinal(Values &values) const {
    for (Value holder : holders)
      append(holder, sweep.take(holder), values);
  }

private:
  bool collectsRows(Value holder) const { return sweep.getActivity().collectsRows(holder); }

  void append(Value holder, const Cotangent &cotangent, Values &values) const {
    if (!collectsRows(holder)) {
      values.push_back(sweep.toWhole(cotangent, holder));
      return;
    }
    auto [indices, rows] =
        cotangent.toRows(sweep.getBuilder(), sweep.getShape(holder), getElementTypeOrSelf(holder));
    values.append({indices.getValue(), rows.getValue()});
  }

  BackwardSweep &sweep;
  ArrayRef<Value> holders;
  SmallVector<Cotangent, 0> initial;
};

} // namespace

/// Adds each of `terms` to the value that has its number, if the sweep wants that.
static void addNumbered(ValueRange values, ArrayRef<size_t> numbers, ValueRange terms,
                        BackwardSweep &sweep) {
  for (auto [number, term] : llvm::zip_first(numbers, terms))
    if (sweep.wants(values[number]))
      sweep.addWhole(values[number], term);
}

static Values takeNumbered(ValueRange values, ArrayRef<size_t> numbers, BackwardSweep &sweep) {
  return llvm::map_to_vector(numbers,
                             [&](size_t number) { return sweep.takeWhole(values[number]); });
}

static void differentiate(scf::IfOp op, BackwardSweep &sweep) {
  TensorBuilder &b = sweep.getBuilder();
  auto numbers =
      llvm::filter_to_vector<6>(llvm::seq<size_t>(op.getNumResults()),
                                [&](size_t number) { return sweep.wants(op.getResult(number)); });
  Values dy = takeNumbered(op.getResults(), numbers, sweep);
  Accumulators accumulators(op, sweep);

  auto sweepSide = [&](Block *side) {
    auto start = [&] {
      accumulators.giveInitial();
      addNumbered(side->getTerminator()->getOperands(), numbers, dy, sweep);
    };
    return sweep.sweepBlock(side, start, [&] {
      Values results;
      accumulators.appendFinal(results);
      return results;
    });
  };
  // Each side needs a block of its own, which a known condition would not give it.
  Value condition = op.getCondition();
  if (getKnownCondition(condition).has_value())
    condition = arith::AndIOp::create(b, condition, condition);
  accumulators.give(createIf(
      b, condition, [&] { return sweepSide(op.thenBlock()); },
      [&] { return sweepSide(op.elseBlock()); }));
}

static void differentiate(WhileOp op, BackwardSweep &sweep) {
  auto numbers = llvm::filter_to_vector<6>(llvm::seq(op.getInitial().size()), [&](size_t number) {
    return sweep.wants(op.getFinals()[number]) || sweep.wants(op.getCarried()[number]);
  });
  Values initial = takeNumbered(op.getFinals(), numbers, sweep);
  auto varying = llvm::map_to_vector(numbers, [&](size_t i) { return op.getVaryingAxes(i); });
  Accumulators accumulators(op, sweep);
  accumulators.appendInitial(initial, varying);

  auto sweepRound = [&](const Dim &, ValueRange carried) {
    auto start = [&] {
      accumulators.give(carried.drop_front(numbers.size()));
      addNumbered(op.getNext().getValues(), numbers, carried, sweep);
    };
    return sweep.sweepBlock(op.getBody(), start, [&] {
      Values next = takeNumbered(op.getCarried(), numbers, sweep);
      accumulators.appendFinal(next);
      return next;
    });
  };
  WhileOp backward =
      createFor(sweep.getBuilder(), Dim(op.getRounds()), initial, varying, sweepRound);
  accumulators.give(backward.getFinals().drop_front(numbers.size()));
  addNumbered(op.getInitial(), numbers, backward.getFinals(), sweep);
}

LogicalResult applyControlFlowRule(Operation *op, BackwardSweep &sweep) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<scf::IfOp, WhileOp>([&](auto typed) {
        differentiate(typed, sweep);
        return success();
      })
      .Default(failure());
}

} // namespace ingot
