// A list that straight-line code builds need not exist: what is asked of it is known at its
// appends.

#include "compiler/simplify/CountedLoops.h"
#include "compiler/simplify/Passes.h"
#include "dialects/ingot/ControlFlow.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FORWARDLISTS
#include "compiler/simplify/Passes.h.inc"

namespace {

/// A list as a prefix of `Forwarder::chains[chain]`.
struct Prefix {
  size_t chain;
  int64_t length;
};

class Forwarder {
public:
  void visit(Operation *op);

private:
  void record(ListAppendOp op);
  Value findElement(Value list, Value slot) const;
  Value replace(ListLengthOp op, TensorBuilder &b) const;
  Value replace(ListDimOp op, TensorBuilder &b) const;
  Value replace(ListGetOp op, TensorBuilder &b) const;

  /// The elements that appends, one after the other, add to an empty list.
  SmallVector<Values, 0> chains;
  DenseMap<Value, Prefix> prefixes;
};

struct ForwardListsPass : impl::ForwardListsBase<ForwardListsPass> {
  void runOnOperation() override {
    Forwarder forwarder;
    getOperation().walk([&](Operation *op) { forwarder.visit(op); });
  }
};

} // namespace

/// Only the first append to a list is followed, since copying the chain would take quadratic time.
void Forwarder::record(ListAppendOp op) {
  if (op.getList().getDefiningOp<EmptyListOp>()) {
    prefixes[op] = {chains.size(), 1};
    chains.push_back({op.getElement()});
    return;
  }
  auto found = prefixes.find(op.getList());
  if (found == prefixes.end())
    return;
  auto [chain, length] = found->second;
  if (length == std::ssize(chains[chain])) {
    chains[chain].push_back(op.getElement());
    prefixes[op] = {chain, length + 1};
  }
}

Value Forwarder::findElement(Value list, Value slot) const {
  auto found = prefixes.find(list);
  int64_t position = getConstantIntValue(slot).value_or(-1);
  if (found == prefixes.end() || position < 0 || position >= found->second.length)
    return {};
  return chains[found->second.chain][position];
}

Value Forwarder::replace(ListLengthOp op, TensorBuilder &b) const {
  if (op.getList().getDefiningOp<EmptyListOp>())
    return b.materialize(0);
  auto loop = op.getList().getDefiningOp<WhileOp>();
  if (loop && findTapedValue(loop, cast<OpResult>(op.getList()).getResultNumber() - 1))
    return loop.getRounds();
  auto found = prefixes.find(op.getList());
  return found == prefixes.end() ? Value() : b.materialize(found->second.length);
}

Value Forwarder::replace(ListDimOp op, TensorBuilder &b) const {
  Value element = findElement(op.getList(), op.getSlot());
  return element ? b.materialize(b.getShape(element)[op.getAxis()]) : Value();
}

Value Forwarder::replace(ListGetOp op, TensorBuilder &b) const {
  Value element = findElement(op.getList(), op.getSlot());
  if (!element || op.getSizes().empty())
    return element;
  // Its users know the element's sizes by the names that `op` gives them.
  return b.createPlaced<ReshapeOp>(op.getType(), element, op.getSizes());
}

void Forwarder::visit(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ListAppendOp append) { record(append); })
      .Case<ListLengthOp, ListDimOp, ListGetOp>([&](auto query) {
        TensorBuilder b(op->getLoc(), op);
        b.attributeTo(op);
        if (Value answer = replace(query, b))
          query.replaceAllUsesWith(answer);
      });
}

} // namespace ingot
