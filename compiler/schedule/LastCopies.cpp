// Liveness, backwards through structured control flow. A buffer is live from its `reserve`, which
// discards what it held, to its last read.

#include "compiler/schedule/LastCopies.h"

using namespace mlir;

namespace ingot {

static bool isBetweenTemporaries(plan::CopyOp copy) {
  return hasStorage(copy.getSource(), plan::Storage::Temporary) &&
         hasStorage(copy.getTarget(), plan::Storage::Temporary);
}

namespace {

using BufferSet = llvm::SmallDenseSet<Value, 8>;

class Liveness {
public:
  explicit Liveness(func::FuncOp entry) {
    entry.walk([&](plan::CopyOp copy) {
      if (isBetweenTemporaries(copy))
        sources.insert(copy.getSource());
    });
  }

  /// Turns what is live after `block` into what is live before it, and lists the last copies on
  /// the way if `found` is given.
  void walkBack(Block &block, BufferSet &live, SmallVector<plan::CopyOp> *found);

private:
  void walkBack(scf::WhileOp loop, BufferSet &live, SmallVector<plan::CopyOp> *found);

  /// No other buffers matter.
  llvm::DenseSet<Value> sources;
  /// What each loop's body reads before it reserves it.
  llvm::DenseMap<Operation *, BufferSet> readFirst;
};

void Liveness::walkBack(scf::WhileOp loop, BufferSet &live, SmallVector<plan::CopyOp> *found) {
  if (!readFirst.contains(loop)) {
    BufferSet own;
    walkBack(*loop.getAfterBody(), own, nullptr);
    readFirst[loop] = std::move(own);
  }
  live.insert_range(readFirst[loop]);
  if (found) {
    BufferSet afterRound = live;
    walkBack(*loop.getAfterBody(), afterRound, found);
  }
}

void Liveness::walkBack(Block &block, BufferSet &live, SmallVector<plan::CopyOp> *found) {
  for (Operation &step : llvm::reverse(block)) {
    if (auto loop = dyn_cast<scf::WhileOp>(step)) {
      walkBack(loop, live, found);
    } else if (auto branch = dyn_cast<scf::IfOp>(step)) {
      BufferSet otherwise = live;
      walkBack(*branch.thenBlock(), live, found);
      if (Block *other = branch.elseBlock())
        walkBack(*other, otherwise, found);
      live.insert_range(otherwise);
    } else {
      auto copy = dyn_cast<plan::CopyOp>(step);
      if (found && copy && isBetweenTemporaries(copy) && !live.contains(copy.getSource()))
        found->push_back(copy);
      forEachUse(&step, [&](Value buffer, BufferUse::Kind kind) {
        if (kind == BufferUse::Reserve)
          live.erase(buffer);
        else if (sources.contains(buffer))
          live.insert(buffer);
      });
    }
  }
}

} // namespace

SmallVector<plan::CopyOp> findLastCopies(func::FuncOp entry) {
  SmallVector<plan::CopyOp> found;
  BufferSet live;
  Liveness(entry).walkBack(entry.front(), live, &found);
  return found;
}

} // namespace ingot
