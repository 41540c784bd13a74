// Marks what the effects and the fetches need, and erases the rest. Each carried value and each
// result of a branch is marked by itself, so a cycle that only feeds itself goes too.

#include "compiler/simplify/Passes.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_REMOVEDEADCODE
#include "compiler/simplify/Passes.h.inc"

namespace {

class Collector {
public:
  void mark(func::FuncOp function);
  void sweep(Block &block);

private:
  void need(Operation *op);
  void need(Value value);
  void follow(Value value);
  void sweepInside(Operation *op);

  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveValues;
  SmallVector<Value> pending;
};

struct RemoveDeadCodePass : impl::RemoveDeadCodeBase<RemoveDeadCodePass> {
  void runOnOperation() override {
    Collector collector;
    collector.mark(getOperation());
    for (Block &block : getOperation().getBody())
      collector.sweep(block);
  }
};

} // namespace

/// The op must run, and so must those around it.
void Collector::need(Operation *op) {
  for (; !isa<func::FuncOp>(op) && liveOps.insert(op).second; op = op->getParentOp()) {
    if (auto loop = dyn_cast<WhileOp>(op)) {
      need(loop.getCondition());
      need(loop.getNext().getCondition());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      need(branch.getCondition());
    } else {
      op->walk([&](Operation *part) {
        for (Value operand : part->getOperands())
          need(operand);
      });
    }
  }
}

void Collector::need(Value value) {
  if (liveValues.insert(value).second)
    pending.push_back(value);
}

void Collector::follow(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    // A loop's result stands for the whole cycle.
    if (auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp()))
      need(loop->getResult(argument.getArgNumber()));
    return;
  }
  Operation *op = value.getDefiningOp();
  unsigned number = cast<OpResult>(value).getResultNumber();
  need(op);
  if (auto loop = dyn_cast<WhileOp>(op)) {
    need(loop->getOperand(number));
    need(loop.getNext()->getOperand(number));
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    need(branch.thenYield()->getOperand(number));
    need(branch.elseYield()->getOperand(number));
  }
}

void Collector::mark(func::FuncOp function) {
  function.walk([&](Operation *op) {
    bool isPlain = op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>();
    if (isa<func::ReturnOp>(op) || (isPlain && !wouldOpBeTriviallyDead(op)))
      need(op);
  });
  while (!pending.empty())
    follow(pending.pop_back_val());
}

/// A loop's operands, results, arguments and the operands of its `next` all line up: the first of
/// each steers or counts, and the others are carried.
static void eraseCarried(WhileOp loop, const BitVector &dead) {
  SmallVector<Attribute> varying;
  for (auto [number, axes] : llvm::enumerate(loop.getVarying()))
    if (!dead[number + 1])
      varying.push_back(axes);
  loop.setVaryingAttr(ArrayAttr::get(loop.getContext(), varying));
  loop->eraseOperands(dead);
  loop.getBody()->eraseArguments(dead);
}

void Collector::sweepInside(Operation *op) {
  BitVector dead;
  for (Value result : op->getResults())
    dead.push_back(!liveValues.contains(result));
  auto loop = dyn_cast<WhileOp>(op);
  if (loop)
    dead.reset(0);

  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      block.getTerminator()->eraseOperands(dead);
      sweep(block);
    }
  }
  if (dead.none())
    return;
  if (loop)
    eraseCarried(loop, dead);
  IRRewriter(op).eraseOpResults(op, dead);
}

/// Going backwards, users go before what they use.
void Collector::sweep(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(block)))) {
    if (!liveOps.contains(&op))
      op.erase();
    else if (isa<WhileOp, scf::IfOp>(op))
      sweepInside(&op);
  }
}

} // namespace ingot
